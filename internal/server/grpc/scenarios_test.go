package grpc

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/server/api"
	pb "delibera/proto/delibera/v1"
)

func TestAnOutcomeKeepsWhatItTolerates(t *testing.T) {
	scenario, err := scenarioOf(&pb.Scenario{Outcomes: []*pb.Outcome{{Name: "Ship", Disposition: "Approving", Tolerates: "Nitpick"}}})

	require.NoError(t, err)
	assert.Equal(t, []api.Outcome{{Name: "Ship", Disposition: "Approving", Tolerates: "Nitpick"}}, scenario.Outcomes)
}

package council_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/engine/council"
)

func TestATitleSaysWhereAFindingStandsAndInventsNoStatus(t *testing.T) {
	t.Parallel()
	found, lost := council.Claim{Severity: council.Blocker, Verified: true}, council.Claim{Severity: council.Blocker}
	for want, f := range map[string]council.Finding{
		"F1 Blocker (Open, blocking)":             {Claim: found, Status: council.Open, Blocking: true},
		"F1 Blocker (Open, blocking, unverified)": {Claim: lost, Status: council.Open, Blocking: true},
		"F1 Withdrawn (was Blocker)":              {Claim: found, Status: council.Withdrawn},
		"F1 Refuted (was Blocker, unverified)":    {Claim: lost, Status: council.Refuted},
		"F1 Blocker":                              {Claim: found},
		"F1 Blocker (blocking)":                   {Claim: found, UpheldBy: []council.Role{"QA"}},
		"F1 Blocker (unverified)":                 {Claim: lost, UpheldBy: []council.Role{"QA"}},
	} {
		f.ID = "F1"
		assert.Equal(t, want, f.Title())
	}
}

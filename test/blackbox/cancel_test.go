package blackbox_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/testenv"
)

func TestCancellingInRoundTwoClosesTheModelCalls(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	// No renewal comes in time to do what the signal should.
	cluster, node := apptest.Start(t, pause.Respond, func(c *config.Config) { c.StalledAfter = time.Hour })
	id := node.Create(question).DebateID
	stream := node.Stream(id)
	pause.Await(t, seats)

	require.Equal(t, http.StatusNoContent, cluster.API().Delete(apptest.Path(id)).Status)

	testenv.Until(t, "the model calls are closed", func() bool { return cluster.Model.Open() == 0 })
	assert.Equal(t, []api.EventName{api.EventRound, api.EventCancelled}, apptest.Names(stream.Rest()))
	d := node.Debate(id)
	assert.Equal(t, run.Cancelled, d.Status)
	assert.Empty(t, d.ErrorMessage)
	assert.Len(t, cluster.Model.Calls(), 2*seats)
	assert.NotContains(t, cluster.Logs.String(), `"level":"error"`)
	assert.Equal(t, http.StatusNoContent, node.Delete(apptest.Path(id)).Status, "again")
	node.Get(d.ResultURL).Problem(http.StatusConflict)
}

func TestADebateCancelledInTheQueueCallsNoModel(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	node := cluster.API()
	id := node.Create(question).DebateID

	node.Delete(apptest.Path(id))

	cluster.Worker()
	complete(t, node.Client, question)
	assert.Len(t, cluster.Model.Calls(), callsPerDebate)
	assert.Equal(t, []api.EventName{api.EventCancelled}, apptest.Names(node.Stream(id).Rest()))
}

func TestACompletedDebateCannotBeCancelled(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	d := complete(t, node.Client, question)

	node.Delete(apptest.Path(d.DebateID)).Problem(http.StatusConflict)

	assert.Equal(t, d, node.Debate(d.DebateID))
}

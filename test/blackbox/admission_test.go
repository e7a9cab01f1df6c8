package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

func TestAFullQueueRefusesNewDebatesAndLosesNoneItTook(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree, func(c *config.Config) { c.StreamMaxlen, c.MaxRounds = 100, 1 })
	one, other := cluster.API(), cluster.API()

	var accepted []run.ID
	for _, reply := range postAtOnce(t, 1000, question, one.Client, other.Client) {
		if reply.Status == http.StatusAccepted {
			accepted = append(accepted, apptest.As[api.Debate](reply, http.StatusAccepted).DebateID)
			continue
		}
		reply.Problem(http.StatusTooManyRequests)
		require.NotEmpty(t, reply.Header.Get("Retry-After"))
	}

	require.Len(t, accepted, 100)
	cluster.Worker()
	for _, id := range accepted {
		require.Equal(t, run.Completed, one.Await(id).Status)
	}
	_, total := list(one.Client, "")
	assert.Equal(t, "100", total)
	assert.Len(t, cluster.Model.Calls(), 100*(callsPerDebate-seats))
	complete(t, one.Client, question)
}

func TestATenantAtItsQuotaHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	node := idle(t, func(c *config.Config) { c.TenantMaxPending = 2 })
	keyed := node.With("Idempotency-Key", "k")
	first := keyed.Create(question)
	node.Create(question)

	refused := node.Post("/debates/async", question)

	assert.Contains(t, refused.Problem(http.StatusTooManyRequests).Detail, "tenant")
	assert.NotEmpty(t, refused.Header.Get("Retry-After"))
	assert.Equal(t, first, keyed.Create(question), "a repeat needs no room")
	node.With("X-Tenant-Id", "acme").Create(question)

	node.Delete(apptest.Path(first.DebateID))
	node.Create(question)
	node.Post(apptest.Path(first.DebateID)+"/retry", "").Problem(http.StatusTooManyRequests)
}

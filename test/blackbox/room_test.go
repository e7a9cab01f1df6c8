package blackbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

// withInput is a debate of one seat and one round, whose input has about this many bytes.
func withInput(bytes int) string {
	const line = `The party of the first part shall keep the premises in good repair.\n`
	return fmt.Sprintf(`{"question": "May we sign?", "members": [{"role": "Counsel"}], "maxRounds": 1, "inputData": {"lease": "%s"}}`,
		strings.Repeat(line, bytes/len(line)))
}

func largeWindow(c *config.Config) { c.ContextTokens = 1_000_000 }

// postUntilRefused returns the debates that were accepted, and why the next was not. It calls each for every one.
func postUntilRefused(t *testing.T, client *apptest.Client, body string, each func(run.ID)) (accepted []run.ID, detail string) {
	t.Helper()
	for range 200 {
		reply := client.Post("/scenarios/async", body)
		if reply.Status != http.StatusAccepted {
			require.NotEmpty(t, accepted)
			assert.NotEmpty(t, reply.Header.Get("Retry-After"))
			return accepted, reply.Problem(http.StatusTooManyRequests).Detail
		}
		id := apptest.As[api.Debate](reply, http.StatusAccepted).DebateID
		accepted = append(accepted, id)
		each(id)
	}
	require.FailNow(t, "nothing was refused")
	return nil, ""
}

func TestATenantThatFillsACapLeavesTheOthersTheirReserves(t *testing.T) {
	t.Parallel()
	for says, limit := range map[string]apptest.Tweak{
		"the queue is full":         func(c *config.Config) { c.StreamMaxlen = 24 },
		"DELIBERA_MAX_QUEUED_BYTES": func(c *config.Config) { c.MaxQueuedBytes = 512 << 10 },
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			_, onRedis := realRedis(t)
			node := idle(t, onRedis, limit, largeWindow, func(c *config.Config) { c.APIKeys = "a:key-a,b:key-b,c:key-c" })
			body := withInput(20 << 10)

			first, detail := postUntilRefused(t, bearer(node, "key-a"), body, func(run.ID) {})
			second, _ := postUntilRefused(t, bearer(node, "key-b"), body, func(run.ID) {})
			third, _ := postUntilRefused(t, bearer(node, "key-c"), body, func(run.ID) {})

			assert.Contains(t, detail, says)
			assert.Greater(t, len(first), 12, "one tenant may use most of the cap")
			assert.LessOrEqual(t, len(first)+len(second)+len(third), 25, "reserves are within the cap")
		})
	}
}

func TestASmallRedisRefusesInTimeAndFinishesAllThatItAccepted(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t, "--maxmemory", "16mb")
	cluster := apptest.New(t, debatetest.Agree, onRedis, largeWindow)
	node, body := cluster.API(), withInput(400<<10)
	finishes := func(id run.ID) {
		d := node.Await(id)
		require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
	}

	queued, detail := postUntilRefused(t, node.Client, body, func(run.ID) {})
	assert.Regexp(t, "DELIBERA_MAX_QUEUED_BYTES.*maxmemory", detail)
	worker := cluster.Worker()
	for _, id := range queued {
		finishes(id)
	}

	finished, detail := postUntilRefused(t, node.Client, body, finishes)
	assert.Contains(t, detail, "maxmemory", "finished debates are what fills it")
	assert.Greater(t, len(finished), len(queued)/2)

	worker.Stop()
	require.NoError(t, db.ConfigSet(t.Context(), "maxmemory", "18mb").Err())
	last, _ := postUntilRefused(t, node.Client, body, func(run.ID) {})
	worker.Start()
	for _, id := range last {
		finishes(id)
	}
	assert.Equal(t, http.StatusOK, node.Get("/ready").Status)
	assert.NotContains(t, db.Info(t.Context(), "errorstats").Val(), "OOM")
}

package blackbox_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func TestTwoWorkersShareAProvidersRateAndSayThatTheyWait(t *testing.T) {
	t.Parallel()
	// Either debate alone would fit in the minute.
	const limit, billed = callsPerDebate, 150
	redis, onRedis := realRedis(t)
	cluster := apptest.New(t, func(call llmtest.Call) llmtest.Response {
		response := debatetest.Agree(call)
		response.Usage.InputTokens, response.Usage.OutputTokens = billed-50, 50
		return response
	}, onRedis, func(c *config.Config) { c.WorkerConcurrency = 1 })
	cluster.Providers(`
providers:
  - {name: cloud, type: openai, url: %q, requestsPerMinute: %d, tokensPerMinute: 1000000, models: [{name: m}]}
`, cluster.Model.URL+"/v1", limit)
	cluster.Worker()
	cluster.Worker()
	node := cluster.API()
	ids := []run.ID{node.Create(question).DebateID, node.Create(question).DebateID}

	keys := cluster.Config.KeyPrefix + "rates:cloud:"
	testenv.Until(t, "the minute is full and settled, and the debates wait", func() bool {
		for _, id := range ids {
			if d := node.Debate(id); d.Status != run.Completed && !strings.Contains(d.WaitingOn, "waiting for the rate limit") {
				return false
			}
		}
		return redis.HGet(t.Context(), keys+"tokens", "total").Val() == strconv.Itoa(limit*billed)
	})
	assert.Len(t, cluster.Model.Calls(), limit)

	// This stands for the end of the minute.
	require.NoError(t, redis.Del(t.Context(), keys+"sent", keys+"tokens").Err())
	for _, id := range ids {
		assert.Equal(t, run.Completed, node.Await(id).Status)
	}
	assert.Len(t, cluster.Model.Calls(), 2*callsPerDebate)
}

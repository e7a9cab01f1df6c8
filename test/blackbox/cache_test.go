package blackbox_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/server/api"
	"delibera/internal/store"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func cacheIn(t *testing.T, kind config.CacheKind) apptest.Tweak {
	dir := filepath.Join(t.TempDir(), "cache")
	return func(c *config.Config) { c.Cache, c.CacheDir = kind, dir }
}

func onEachCache(t *testing.T, test func(*testing.T, apptest.Tweak)) {
	t.Parallel()
	for _, kind := range []config.CacheKind{config.CacheRedis, config.CacheFile} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, cacheIn(t, kind))
		})
	}
}

func askCached(client *apptest.Client, question, options string) api.Debate {
	body := fmt.Sprintf(`{"question":%q,"members":[{"role":"A"},{"role":"B"},{"role":"C"}],"maxRounds":1,"options":{%s},
		"outcomes":[{"name":"Go","disposition":"Approving"},{"name":"Wait","disposition":"Holding"}]}`, question, options)
	return apptest.As[api.Debate](client.Post("/scenarios", body), http.StatusCreated)
}

func wasCacheHit(d api.Debate) bool { return d.CacheHit != nil && *d.CacheHit }

func TestEachCacheBehaviourReadsAndWritesAsItSays(t *testing.T) {
	onEachCache(t, func(t *testing.T, cache apptest.Tweak) {
		_, node := apptest.Start(t, debatetest.Agree, cache)
		askCached(node.Client, "Known?", "")
		for _, tc := range []struct {
			behavior      string
			reads, writes bool
		}{{"", true, true}, {"readwrite", true, true}, {"ReadOnly", true, false}, {"WriteThrough", false, true}, {"Bypass", false, false}, {"Disabled", false, false}} {
			option := fmt.Sprintf(`"cacheBehavior":%q`, tc.behavior)

			known := askCached(node.Client, "Known?", option)
			askCached(node.Client, "New to "+tc.behavior, option)

			assert.Equal(t, tc.reads, wasCacheHit(known), tc.behavior)
			assert.Equal(t, tc.behavior == "Disabled", known.CacheKey == "", tc.behavior)
			assert.Equal(t, tc.writes, wasCacheHit(askCached(node.Client, "New to "+tc.behavior, "")), tc.behavior)
		}
	})
}

func TestAHitIsANewDebateThatStreamsItsRoundsWithNoWorker(t *testing.T) {
	onEachCache(t, func(t *testing.T, cache apptest.Tweak) {
		cluster := apptest.New(t, debatetest.Agree, cache)
		worker, node := cluster.Worker(), cluster.API()
		first := askCached(node.Client, "Ship?", "")
		worker.Stop()

		hit := askCached(cluster.API().Client, "Ship?", "")

		require.True(t, wasCacheHit(hit))
		assert.NotEqual(t, first.DebateID, hit.DebateID)
		assert.Equal(t, first.Verdict, hit.Verdict)
		assert.Equal(t, &api.TokenStats{}, hit.TokenStats)
		assert.False(t, hit.CompletedAt.Before(hit.CreatedAt))
		events := node.Stream(hit.DebateID).Rest()
		require.Equal(t, []api.EventName{api.EventRound, api.EventCompleted}, apptest.Names(events))
		assert.Equal(t, node.Stream(first.DebateID).Next().Data, events[0].Data)
		assert.Equal(t, "2", node.Get("/debates?status=Completed").Header.Get("X-Total-Count"))
	})
}

func TestTheCacheKeyCoversTheTenantAndAllThatCanChangeTheAnswer(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree, cacheIn(t, config.CacheRedis))
	askCached(node.Client, "Ship?", "")

	assert.False(t, wasCacheHit(askCached(node.With("X-Tenant-Id", "other"), "Ship?", "")))
	for _, option := range []string{
		`"seed":0`, `"seed":7`, `"temperature":0`, `"maxRounds":2`, `"earlyStop":false`, `"tokenBudget":900000`,
		`"votingStrategy":"Majority"`, `"memberWeights":{"A":2}`, `"models":{"A":{"model":"other"}}`, `"approval":"OnSplit"`,
	} {
		assert.False(t, wasCacheHit(askCached(node.Client, "Ship?", option)), option)
		assert.True(t, wasCacheHit(askCached(node.Client, "Ship?", option)), option)
	}
}

func TestDegradedAndGatedResultsAreNotCached(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "A" {
			return llmtest.Response{Status: http.StatusBadRequest, Error: "prompt refused"}
		}
		return ask.Reply().Response()
	}), cacheIn(t, config.CacheRedis))

	require.True(t, askCached(node.Client, "Ship?", "").Verdict.Degraded)
	assert.False(t, wasCacheHit(askCached(node.Client, "Ship?", "")))

	gated := parkDebate(t, node, alwaysGated)
	require.Equal(t, http.StatusOK, answerGate(node.Client, gated, "APPROVE", "").Status)
	require.False(t, node.Await(gated.DebateID).Verdict.Degraded)
	parkDebate(t, node, alwaysGated)
}

func TestAVerdictFromAnotherServerThanTheWorkersNowCallIsAMiss(t *testing.T) {
	onEachCache(t, func(t *testing.T, cache apptest.Tweak) {
		cluster := apptest.New(t, debatetest.Agree, cache)
		worker, node := cluster.Worker(), cluster.API()
		askCached(node.Client, "Ship?", "")
		worker.Stop()
		other := llmtest.NewServer(t, debatetest.Agree)
		worker = cluster.Worker(func(c *config.Config) { c.ProviderURL = other.URL + "/v1" })
		testenv.Until(t, "the worker has started", func() bool { return worker.Logs.Has("worker started") })

		assert.False(t, wasCacheHit(askCached(node.Client, "Ship?", "")))
		assert.NotEmpty(t, other.Calls())
		assert.True(t, wasCacheHit(askCached(node.Client, "Ship?", "")))
	})
}

func TestAFallbacksVerdictIsNotCachedAsTheChosenModels(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, func(call llmtest.Call) llmtest.Response {
		if call.Model == "chosen" {
			return llmtest.Response{Status: http.StatusUnauthorized, Error: "bad key"}
		}
		return debatetest.Agree(call)
	}, cacheIn(t, config.CacheRedis))
	cluster.Providers("providers:\n  - {name: near, type: openai, url: %q, models: [{name: chosen, fallback: spare}, {name: spare}]}\n", cluster.Model.URL+"/v1")
	cluster.Worker()
	node := cluster.API()

	first := askCached(node.Client, "Ship?", "")

	assert.Contains(t, first.FinalVerdict, "SUBSTITUTED: near/spare answered in place of near/chosen for A, B, C.")
	assert.False(t, wasCacheHit(askCached(node.Client, "Ship?", "")))
}

func TestABrokenCacheIsALoggedMiss(t *testing.T) {
	t.Parallel()
	t.Run("a file in place of the folder", func(t *testing.T) {
		t.Parallel()
		cluster := apptest.New(t, debatetest.Agree, cacheIn(t, config.CacheFile))
		require.NoError(t, os.WriteFile(cluster.Config.CacheDir, nil, 0o600))
		cluster.Worker()
		node := cluster.API()

		assert.Equal(t, "Go", askCached(node.Client, "Ship?", "").Verdict.Recommendation)
		assert.True(t, cluster.Logs.Has("cannot read the cache"))
		assert.True(t, cluster.Logs.Has("cannot write the cache"))
	})
	t.Run("a damaged value", func(t *testing.T) {
		t.Parallel()
		cluster, node := apptest.Start(t, debatetest.Agree, cacheIn(t, config.CacheRedis))
		db, err := store.Open(cluster.Config.RedisURL, cluster.Config.KeyPrefix)
		require.NoError(t, err)
		defer db.Close()
		key := db.Keys.Cache + askCached(node.Client, "Ship?", "").CacheKey
		assert.Positive(t, db.Client.TTL(t.Context(), key).Val())

		for _, value := range []string{`{"format":1,"entr`, `{"format":1}`, `{"format":2,"entries":[{"type":"completed","data":{}}]}`} {
			require.NoError(t, db.Client.Set(t.Context(), key, value, 0).Err())
			assert.False(t, wasCacheHit(askCached(node.Client, "Ship?", "")), value)
		}
		assert.True(t, cluster.Logs.Has("cannot read the cache"))
		assert.True(t, wasCacheHit(askCached(node.Client, "Ship?", "")))
	})
}

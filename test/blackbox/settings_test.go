package blackbox_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func TestTheAPIsSettingsShapeADebate(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	cluster.Config.Provider, cluster.Config.ProviderURL = provider.Ollama, cluster.Model.URL
	cluster.Worker()
	node := cluster.API(func(c *config.Config) {
		c.PublicURL, c.DefaultTenant = "https://council.example/base", "house"
		c.Strategy, c.MaxRounds, c.Temperature = council.Critique, 3, 1.25
		c.Model, c.ContextTokens, c.MaxOutputTokens = "chosen", 20_000, 777
	})

	d := complete(t, node.Client, question)

	assert.Equal(t, "https://council.example/base/api/v1"+apptest.Path(d.DebateID)+"/stream", d.StreamURL)
	assert.EqualValues(t, "house", d.TenantID)
	rounds := apptest.As[[]debate.Round](node.Get(apptest.Path(d.DebateID)+"/rounds"), http.StatusOK)
	require.Len(t, rounds, 3)
	assert.Equal(t, council.Critique, rounds[0].Strategy)
	call := cluster.Model.Calls()[0]
	assert.Equal(t, "chosen", call.Model)
	assert.Equal(t, new(1.25), call.Temperature)
	assert.Equal(t, 20_000, call.ContextTokens)
	assert.Equal(t, 777, call.MaxOutputTokens)
}

func TestEachProviderIsCalledInItsOwnProtocolWithItsKey(t *testing.T) {
	t.Parallel()
	const key = "provider-key-123"
	for provider, want := range map[provider.Type]struct{ base, uri, header string }{
		provider.Ollama:    {"", "/api/chat", "Authorization"},
		provider.OpenAI:    {"/v1", "/v1/chat/completions", "Authorization"},
		provider.Azure:     {"", "/openai/", "Api-Key"},
		provider.Anthropic: {"", "/v1/messages", "X-Api-Key"},
	} {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			cluster := apptest.New(t, debatetest.Agree)
			cluster.Config.Provider = provider
			cluster.Config.ProviderURL, cluster.Config.ProviderAPIKey = cluster.Model.URL+want.base, key
			cluster.Worker()

			d := complete(t, cluster.API().Client, question)

			assert.False(t, d.Verdict.Degraded)
			assert.False(t, d.Verdict.Simulated)
			assert.Contains(t, cluster.Model.Calls()[0].URI, want.uri)
			assert.Contains(t, cluster.Model.Calls()[0].Header.Get(want.header), key)
		})
	}
}

func TestASimulatedVerdictSaysSo(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.Provider = provider.Simulated })

	d := complete(t, node.Client, withOptions(`{"maxRounds": 1}`))

	assert.True(t, d.Verdict.Simulated)
	assert.Contains(t, d.FinalVerdict, "no model judged")
	assert.Contains(t, node.Get(apptest.Path(d.DebateID)+"/export/markdown").Body, "no model judged")
	assert.Empty(t, cluster.Model.Calls())
}

func TestAWorkersSettingsShapeItsReads(t *testing.T) {
	t.Parallel()
	redis, onRedis := realRedis(t, "--slowlog-log-slower-than", "0", "--slowlog-max-len", "10000")
	pause := apptest.PauseRound(1)
	cluster := apptest.New(t, pause.Respond, onRedis)
	node := cluster.API()
	var last run.ID
	for range 4 {
		last = node.Create(question).DebateID
	}

	cluster.Worker(func(c *config.Config) {
		c.WorkerName, c.WorkerConcurrency, c.BatchSize, c.Block = "pod-a", 3, 2, 123*time.Millisecond
	})

	pause.Await(t, 3*seats)
	assert.Equal(t, run.Pending, node.Debate(last).Status)
	pause.Resume()
	assert.Equal(t, run.Completed, node.Await(last).Status)
	read := regexp.MustCompile(`(?i)xreadgroup group workers pod-a-\w+ count 2 block 123 `)
	testenv.Until(t, "a job wakes the idle worker", func() bool {
		complete(t, node.Client, question) // Redis logs no read that timed out.
		return read.MatchString(fmt.Sprint(redis.SlowLogGet(t.Context(), 10000).Val()))
	})
}

func TestACallThatOutlastsTheCallTimeoutIsGivenUp(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, apptest.PauseRound(1).Respond, func(c *config.Config) { c.CallTimeout = 50 * time.Millisecond })

	problem := node.Post("/debates", question).Problem(http.StatusBadGateway)

	assert.Contains(t, problem.Detail, "50ms")
}

func TestProviderConcurrencyHoldsAcrossWorkers(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		response := ask.Reply().Response()
		response.Delay = 30 * time.Millisecond
		return response
	}), func(c *config.Config) { c.WorkerConcurrency, c.ProviderConcurrency = 1, new(2) })
	cluster.Worker()

	for _, id := range []run.ID{node.Create(question).DebateID, node.Create(question).DebateID} {
		require.Equal(t, run.Completed, node.Await(id).Status)
	}

	assert.LessOrEqual(t, cluster.Model.Peak(), 2)
}

func TestEveryFinishedDebateIsWrittenToTheOutputDir(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "not", "yet")
	cluster := apptest.New(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		if ask.Question == "Fail?" {
			return llmtest.Response{Status: http.StatusBadRequest, Error: "prompt refused"}
		}
		return ask.Reply().Response()
	}), func(c *config.Config) { c.OutputDir = dir })
	node := cluster.API()
	ids := map[run.Status]run.ID{
		run.Completed: node.Create(question).DebateID,
		run.Failed:    node.Create(`{"question": "Fail?"}`).DebateID,
		run.Cancelled: node.Create(question).DebateID,
	}
	node.Delete(apptest.Path(ids[run.Cancelled]))
	cluster.Worker()

	for status, id := range ids {
		var page, data []byte
		testenv.Until(t, "both files are written", func() bool {
			page, _ = os.ReadFile(filepath.Join(dir, string(id)+".md"))
			data, _ = os.ReadFile(filepath.Join(dir, string(id)+".json"))
			return page != nil && data != nil
		})
		assert.Equal(t, node.Get(apptest.Path(id)+"/export/markdown").Body, string(page))
		assert.Contains(t, string(data), fmt.Sprintf(`"status": %q`, status))
	}
}

func TestAnOutputDirThatCannotBeWrittenFailsNoDebate(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.OutputDir = file })

	complete(t, node.Client, question)

	testenv.Until(t, "the worker warns", func() bool { return cluster.Logs.Has("DELIBERA_OUTPUT_DIR") })
}

package e2e_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestADebateCompletesOnRealOllama(t *testing.T) {
	t.Parallel()
	debateOn(t, "ollama", llmtest.Ollama(t))
}

func TestADebateCompletesOnRealLlamaServer(t *testing.T) {
	t.Parallel()
	debateOn(t, "openai", llmtest.LlamaServer(t)+"/v1")
}

func debateOn(t *testing.T, provider, url string) {
	env := testenv.Env{
		"DELIBERA_REDIS_URL":    storetest.URL(t),
		"DELIBERA_PROVIDER":     provider,
		"DELIBERA_PROVIDER_URL": url,
		"DELIBERA_MODEL":        llmtest.TinyModel,
		"DELIBERA_OUTPUT_DIR":   "",
	}
	node := startAPI(t, env)
	binaries.StartWorker(t, env)

	d := node.Await(node.Create(`{"question": "Tabs or spaces?", "options": {"maxRounds": 1, "seed": 1}}`).DebateID)

	require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
	assert.False(t, d.Verdict.Simulated)
	assert.False(t, d.Verdict.Degraded, d.Verdict.DegradedBecause)
	assert.Positive(t, d.TokenStats.TotalOutputTokens)
	for _, message := range apptest.As[[]debate.Round](node.Get(apptest.Path(d.DebateID)+"/rounds"), http.StatusOK)[0].Messages {
		assert.Contains(t, message.ModelName, llmtest.TinyModel)
		assert.NotEmpty(t, message.Content)
	}
}

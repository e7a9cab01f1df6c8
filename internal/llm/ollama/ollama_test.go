package ollama_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/ollama"
	"delibera/test/rig/llmtest"
)

func open(t *testing.T, url string, resp llmtest.Response) (*ollama.Provider, *llmtest.Server) {
	t.Helper()
	server := llmtest.NewServer(t, llmtest.Always(resp))
	provider, err := ollama.New(llm.Endpoint{URL: url, HTTP: server.Intercept()})
	require.NoError(t, err)
	return provider, server
}

func TestWindowIsSetAndTruncationIsOff(t *testing.T) {
	t.Parallel()
	for _, url := range []string{"", "http://gpu:11434/", "http://gpu/api", " HTTP://gpu/v1/ "} {
		provider, server := open(t, url, llmtest.Response{Text: "{}"})
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		require.NoError(t, err, url)
		call := server.Calls()[0]
		assert.Equal(t, 4096, call.ContextTokens)
		assert.Equal(t, new(42), call.Seed)
		assert.Contains(t, string(call.Body), `"truncate":false,"shift":false`)
	}
}

func TestOldServerThatCutsThePromptAnywayIsOverflow(t *testing.T) {
	t.Parallel()
	provider, _ := open(t, "", llmtest.Response{Text: "{}", Usage: llm.Usage{InputTokens: 4096, OutputTokens: 1}})
	reply, err := llmtest.Collect(t, provider, llmtest.Request())
	var failed *llm.Error
	require.ErrorAs(t, err, &failed)
	assert.Equal(t, llm.Overflow, failed.Fault)
	assert.Empty(t, reply.Stop)
}

func TestCloudGetsTheSchemaInThePrompt(t *testing.T) {
	t.Parallel()
	for url, model := range map[string]string{"https://ollama.com": "gpt-oss:120b", "": "gpt-oss:120b-cloud"} {
		provider, server := open(t, url, llmtest.Response{Text: "{}"})
		req := llmtest.Request()
		req.Model = model
		_, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
		assert.Nil(t, server.Calls()[0].Schema)
		assert.Contains(t, server.Calls()[0].Text(), string(req.Schema.JSON))
	}
}

func TestStoppedServerSaysHowToStartIt(t *testing.T) {
	t.Parallel()
	provider, server := open(t, "", llmtest.Response{})
	server.Down()
	require.ErrorContains(t, provider.Check(t.Context(), "tiny"), "`ollama serve`")
}

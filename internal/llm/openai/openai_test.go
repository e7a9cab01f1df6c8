package openai_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/openai"
	"delibera/test/rig/llmtest"
)

func open(t *testing.T, url string, respond func(llmtest.Call) llmtest.Response) (*openai.Provider, *llmtest.Server) {
	t.Helper()
	server := llmtest.NewServer(t, respond)
	provider, err := openai.New(llm.Endpoint{URL: url, HTTP: server.Intercept()})
	require.NoError(t, err)
	return provider, server
}

func sent(t *testing.T, url string, req llm.Request) gjson.Result {
	t.Helper()
	provider, server := open(t, url, llmtest.Always(llmtest.Response{Text: "{}"}))
	_, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	return gjson.ParseBytes(server.Calls()[0].Body)
}

func TestRequestSuitsTheServer(t *testing.T) {
	t.Parallel()
	req := llmtest.Request()
	for _, url := range []string{"", "https://eu.api.openai.com/v1"} {
		own := sent(t, url, req)
		assert.EqualValues(t, 1024, own.Get("max_output_tokens").Int())
		assert.Equal(t, "false", own.Get("store").Raw)
		assert.JSONEq(t, `["reasoning.encrypted_content"]`, own.Get("include").Raw)
		assert.Equal(t, "json_schema", own.Get("text.format.type").Str)
		assert.True(t, own.Get("text.format.strict").Bool())
	}

	req.Schema.Strict = false
	compatible := sent(t, "http://vllm/v1", req)
	assert.EqualValues(t, 1024, compatible.Get("max_tokens").Int())
	assert.EqualValues(t, 42, compatible.Get("seed").Int())
	assert.False(t, compatible.Get("max_completion_tokens").Exists())
	assert.False(t, compatible.Get("response_format.json_schema.strict").Bool())

	assert.JSONEq(t, `[{"id":"context-compression","enabled":false}]`, sent(t, "https://openrouter.ai/v1", req).Get("plugins").Raw)
}

func TestCheckKnowsHowServersListTheirModels(t *testing.T) {
	t.Parallel()
	provider, server := open(t, "", nil)
	server.Offer("models/gemini", "qwen:latest", "meta/llama")
	for _, model := range []string{"gemini", "qwen", "meta/llama:nitro"} {
		require.NoError(t, provider.Check(t.Context(), model))
	}
	require.ErrorContains(t, provider.Check(t.Context(), "qwen:14b"), "models/gemini, qwen:latest, meta/llama")
}

func TestCheckPassesAKeyThatMayNotListModels(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":"Missing scopes: api.model.read"}`, http.StatusForbidden)
	}))
	defer server.Close()
	provider, err := openai.New(llm.Endpoint{URL: server.URL})
	require.NoError(t, err)
	require.NoError(t, provider.Check(t.Context(), "gpt-4o"))
}

func TestAzureTakesEveryFormOfItsURL(t *testing.T) {
	t.Parallel()
	const classic = "/openai/deployments/my%20gpt/chat/completions?api-version=2024-10-21"
	for tail, want := range map[string]string{
		"/":                              "/openai/v1/responses",
		"/openai/v1/":                    "/openai/v1/responses",
		"/openai/v1?api-version=preview": "/openai/v1/responses?api-version=preview",
		"?api-version=2024-10-21":        classic,
		classic:                          classic,
	} {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "{}"}))
		provider, err := openai.NewAzure(llm.Endpoint{URL: server.URL + tail, APIKey: "key"})
		require.NoError(t, err)
		req := llmtest.Request()
		req.Model = "my gpt"
		require.NoError(t, provider.Check(t.Context(), req.Model), tail)
		_, err = llmtest.Collect(t, provider, req)
		require.NoError(t, err, tail)
		assert.Equal(t, want, server.Calls()[0].URI)
	}
	_, err := openai.NewAzure(llm.Endpoint{})
	require.ErrorContains(t, err, "DELIBERA_PROVIDER_URL")
}

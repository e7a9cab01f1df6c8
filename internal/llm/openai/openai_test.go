package openai_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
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

func replay(t *testing.T, events ...string) (llm.Chunk, error) {
	t.Helper()
	provider, _ := open(t, "", llmtest.Always(llmtest.Response{Raw: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}))
	return llmtest.Collect(t, provider, llmtest.Request())
}

func TestRequestSuitsTheServer(t *testing.T) {
	t.Parallel()
	req := llmtest.Request()
	own := sent(t, "", req)
	assert.EqualValues(t, 1024, own.Get("max_completion_tokens").Int())
	assert.False(t, own.Get("max_tokens").Exists())
	assert.EqualValues(t, 42, own.Get("seed").Int())
	assert.True(t, own.Get("stream_options.include_usage").Bool())
	assert.True(t, own.Get("response_format.json_schema.strict").Bool())

	req.Schema.Strict = false
	compatible := sent(t, "http://vllm/v1", req)
	assert.EqualValues(t, 1024, compatible.Get("max_tokens").Int())
	assert.False(t, compatible.Get("max_completion_tokens").Exists())
	assert.False(t, compatible.Get("response_format.json_schema.strict").Bool())

	assert.JSONEq(t, `[{"id":"context-compression","enabled":false}]`, sent(t, "https://openrouter.ai/v1", req).Get("plugins").Raw)
}

func TestRefusedParametersAreLeftOutForThatModelOnly(t *testing.T) {
	t.Parallel()
	provider, server := open(t, "http://gateway/v1", func(call llmtest.Call) llmtest.Response {
		for _, name := range []string{"max_tokens", "temperature", "seed"} {
			if call.Model == "o3" && gjson.GetBytes(call.Body, name).Exists() {
				return llmtest.Response{Status: http.StatusBadRequest, Raw: `{"error":{"message":"Unsupported","param":"` + name + `"}}`}
			}
		}
		return llmtest.Response{Text: "{}"}
	})
	req := llmtest.Request()
	for _, req.Model = range []string{"o3", "o3", "gpt-4o"} {
		_, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
	}
	calls := server.Calls()
	require.Len(t, calls, 3+3)
	assert.Equal(t, 1024, calls[4].MaxOutputTokens, "the cap stays, under its other name")
	assert.NotNil(t, calls[5].Temperature)
}

func TestCapAboveTheModelsLimitIsLiftedForThatCallOnly(t *testing.T) {
	t.Parallel()
	provider, server := open(t, "", func(call llmtest.Call) llmtest.Response {
		if call.MaxOutputTokens > 1024 {
			return llmtest.Response{Status: http.StatusBadRequest, Error: "max_tokens is too large: this model supports at most 1024"}
		}
		return llmtest.Response{Text: "{}"}
	})
	req := llmtest.Request()
	for _, req.MaxOutputTokens = range []int{2048, 512} {
		_, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
	}
	calls := server.Calls()
	assert.Equal(t, 512, calls[len(calls)-1].MaxOutputTokens)
}

func TestParameterIsNotForgottenWhenLeavingItOutDidNotHelp(t *testing.T) {
	t.Parallel()
	provider, server := open(t, "", llmtest.Always(llmtest.Response{Status: http.StatusBadRequest, Error: "bad seed data"}))
	for range 2 {
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		require.EqualError(t, err, "HTTP 400: bad seed data")
	}
	require.Len(t, server.Calls(), 4)
	assert.NotNil(t, server.Calls()[2].Seed)
}

func TestQuirksOfCompatibleStreamsAreRead(t *testing.T) {
	t.Parallel()
	reply, err := replay(t,
		`{"choices":[{"content_filter_results":{}}]}`,
		`{"choices":[{"delta":{"reasoning":"Hm."}}],"error":null,"usage":null}`,
		`{"choices":[{"delta":{"content":"Yes"},"finish_reason":"STOP"}]}`)
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Text: "Yes", Thinking: "Hm.", Stop: llm.StopDone}, reply)
}

func TestRefusalIsNotAnAnswer(t *testing.T) {
	t.Parallel()
	reply, err := replay(t, `{"choices":[{"delta":{"refusal":"I cannot."}}]}`, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`)
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Text: "I cannot.", Stop: llm.StopRefused}, reply)
}

func TestUnknownFinishReasonIsNotSuccess(t *testing.T) {
	t.Parallel()
	_, err := replay(t, `{"choices":[{"delta":{"content":"Ye"},"finish_reason":"abort"}]}`)
	require.Equal(t, &llm.Error{Fault: llm.Broken, Message: `the model stopped early, giving the reason "abort"`}, err)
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
		"/":                              "/openai/v1/chat/completions",
		"/openai/v1/":                    "/openai/v1/chat/completions",
		"/openai/v1?api-version=preview": "/openai/v1/chat/completions?api-version=preview",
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

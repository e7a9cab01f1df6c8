package anthropic_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/anthropic"
	"delibera/test/rig/llmtest"
)

func open(t *testing.T, respond func(llmtest.Call) llmtest.Response) (*anthropic.Provider, *llmtest.Server) {
	t.Helper()
	server := llmtest.NewServer(t, respond)
	provider, err := anthropic.New(llm.Endpoint{URL: server.URL + "/v1/"})
	require.NoError(t, err)
	return provider, server
}

func stream(events ...string) llmtest.Response {
	var body strings.Builder
	for _, event := range events {
		body.WriteString("event: " + gjson.Get(event, "type").Str + "\ndata: " + event + "\n\n")
	}
	return llmtest.Response{Raw: body.String()}
}

func replay(t *testing.T, events ...string) (llm.Chunk, error) {
	t.Helper()
	provider, _ := open(t, llmtest.Always(stream(events...)))
	return llmtest.Collect(t, provider, llmtest.Request())
}

func TestRequestCachesTheSystemPromptAndKeepsToTheAPIsLimits(t *testing.T) {
	t.Parallel()
	provider, server := open(t, llmtest.Always(llmtest.Response{Text: "{}"}))
	req := llmtest.Request()
	req.Temperature, req.Schema.Strict, req.MaxOutputTokens = 1.6, false, 64000
	_, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)

	call := server.Calls()[0]
	assert.Equal(t, "ephemeral", gjson.GetBytes(call.Body, "system.0.cache_control.type").Str)
	assert.Equal(t, new(1.0), call.Temperature)
	assert.Nil(t, call.Schema, "a user's own schema is only in the prompt")
	assert.Equal(t, "2023-06-01", call.Header.Get("Anthropic-Version"))
}

func TestInputTokensIncludeTheCacheAndAreRestatedNotAdded(t *testing.T) {
	t.Parallel()
	reply, err := replay(t,
		`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_creation_input_tokens":100,"cache_read_input_tokens":2000}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"},"usage":{"input_tokens":7,"output_tokens":9}}`)
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Stop: llm.StopLength, Usage: llm.Usage{InputTokens: 2107, OutputTokens: 9, CachedInputTokens: 2000, CacheWriteTokens: 100}}, reply)
}

func TestOverloadInAStreamIsUnavailable(t *testing.T) {
	t.Parallel()
	_, err := replay(t, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)
	require.Equal(t, &llm.Error{Fault: llm.Unavailable, Status: http.StatusServiceUnavailable, Message: "Overloaded"}, err)
}

func TestCacheBreakpointIsWhereTheSharedTextEnds(t *testing.T) {
	t.Parallel()
	const cached = `{"type":"text","text":"The diff.","cache_control":{"type":"ephemeral"}}`
	for message, want := range map[*llm.Message]string{
		{Shared: "The diff.", Text: " Vote."}: `[` + cached + `,{"type":"text","text":" Vote."}]`,
		{Shared: "The diff.", Text: "\n"}:     `[` + cached + `]`,
		{Text: "Vote."}:                       `[{"type":"text","text":"Vote."}]`,
	} {
		provider, server := open(t, llmtest.Always(llmtest.Response{Text: "{}"}))
		req := llmtest.Request()
		req.Messages = []llm.Message{*message}
		_, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
		assert.JSONEq(t, want, gjson.GetBytes(server.Calls()[0].Body, "messages.0.content").Raw)
	}
}

func TestAdviceNamesTheSettingThatTheEndpointCameFrom(t *testing.T) {
	t.Parallel()
	server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Status: http.StatusUnauthorized, Error: "bad key"}))
	provider, err := anthropic.New(llm.Endpoint{URL: server.URL, Settings: llm.Settings{APIKey: "TEAM_KEY"}})
	require.NoError(t, err)
	_, err = llmtest.Collect(t, provider, llmtest.Request())
	require.EqualError(t, err, "HTTP 401: bad key; check TEAM_KEY")
}

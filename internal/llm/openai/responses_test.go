package openai_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/openai"
	"delibera/test/rig/llmtest"
)

const completed = `{"type":"response.completed","response":{"status":"completed"}}`

func TestAzureDeploymentWithoutResponsesIsAskedForChatCompletions(t *testing.T) {
	t.Parallel()
	for body, status := range map[string]int{
		`{"error":{"code":"OperationNotSupported","message":"The responses operation does not work with the specified model."}}`: http.StatusBadRequest,
		`{"error":{"message":"The requested operation is unsupported."}}`:                                                        http.StatusBadRequest,
		`{"error":{"message":"This model is not supported by Responses API."}}`:                                                  http.StatusBadRequest,
		`{"statusCode":404,"message":"Resource not found"}`:                                                                      http.StatusNotFound,
	} {
		server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
			if call.Model == "phi" && strings.HasSuffix(call.URI, "/responses") {
				return llmtest.Response{Status: status, Raw: body}
			}
			return llmtest.Response{Text: "{}"}
		})
		provider, err := openai.NewAzure(llm.Endpoint{URL: server.URL})
		require.NoError(t, err)
		req := llmtest.Request()
		for _, req.Model = range []string{"phi", "phi", "gpt"} {
			_, err := llmtest.Collect(t, provider, req)
			require.NoError(t, err, body)
		}
		var routes []string
		for _, call := range server.Calls() {
			routes = append(routes, strings.TrimPrefix(call.URI, "/openai/v1/"))
		}
		assert.Equal(t, []string{"responses", "chat/completions", "chat/completions", "responses"}, routes, body)
	}
}

func TestReasoningItemsGoBackWholeAndInOrder(t *testing.T) {
	t.Parallel()
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	provider, _ := open(t, "", llmtest.Always(stream(
		done(`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"QUFB","status":null}`),
		done(`{"type":"message","id":"msg_1","phase":"commentary"}`),
		done(`{"type":"reasoning","id":"rs_2","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"QkJC"}`),
		`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"one","name":"list"}}`,
		done(`{"type":"function_call","id":"fc_1","call_id":"one","name":"list","arguments":"{}"}`),
		completed)))
	reply, err := llmtest.Collect(t, provider, secondTurn(nil, ""))
	require.NoError(t, err)
	assert.Equal(t, []llm.CallPiece{{ID: "one", Name: "list"}, {Arguments: "{}"}}, reply.Calls, "arguments that were not streamed come with the item")

	req := secondTurn(reply.Thought, "")
	req.Messages[1].Text = "Looking."
	body := sent(t, "", req)
	assert.JSONEq(t, `[
		{"role":"user","content":"Should we merge?"},
		{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"QUFB"},
		{"type":"message","id":"msg_1","role":"assistant","status":"completed","phase":"commentary",
			"content":[{"type":"output_text","text":"Looking.","annotations":[]}]},
		{"type":"reasoning","id":"rs_2","summary":[{"type":"summary_text","text":"Hm."}],"encrypted_content":"QkJC"},
		{"type":"function_call","id":"fc_1","call_id":"one","name":"list","arguments":"{}"},
		{"type":"function_call_output","call_id":"one","output":"a.md"}]`, body.Get("input").Raw)
	assert.Equal(t, "false", body.Get("tools.0.strict").Raw)
}

func TestResponseThatEndsBadlyIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, event := range []string{
		`{"type":"error","code":"rate_limit_exceeded","message":"Slow down"}`,
		`{"type":"error","error":{"code":"rate_limit_exceeded","message":"Slow down"}}`,
		`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Slow down"}}}`,
	} {
		provider, _ := open(t, "", llmtest.Always(stream(event)))
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		require.Equal(t, &llm.Error{Fault: llm.Unavailable, Status: http.StatusTooManyRequests, Message: "Slow down"}, err, event)
	}

	provider, _ := open(t, "", llmtest.Always(stream(`{"type":"response.refusal.delta","delta":"I cannot."}`, completed)))
	reply, err := llmtest.Collect(t, provider, llmtest.Request())
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Text: "I cannot.", Stop: llm.StopRefused, Refusal: "I cannot."}, reply)
}

func TestStreamCutDuringSilentThinkingCountsItsPrompt(t *testing.T) {
	t.Parallel()
	provider, _ := open(t, "", llmtest.Always(stream(`{"type":"response.output_item.added","item":{"type":"reasoning"}}`)))
	reply, err := llmtest.Collect(t, provider, llmtest.Request())
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Usage: llm.Usage{InputTokens: llmtest.Request().Tokens()}}, reply)
}

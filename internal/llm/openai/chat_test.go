package openai_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

const compatible = "http://gateway/v1"

func stream(events ...string) llmtest.Response {
	return llmtest.Response{Raw: "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"}
}

func delta(fields string) string { return `{"choices":[{"delta":` + fields + `}]}` }

const finished = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// secondTurn is a request that offers a tool, and has one call of it behind it.
func secondTurn(thought llm.Thought, signature string) llm.Request {
	req, call := llmtest.Request(), llm.ToolCall{ID: "one", Name: "list", Arguments: json.RawMessage(`{}`), Signature: signature}
	req.Tools = []llm.Tool{{Name: "list", Schema: json.RawMessage(`{"type":"object"}`)}}
	req.Messages = append(req.Messages,
		llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}, Thought: thought}, llm.Message{Role: llm.ToolOutput, Text: "a.md", Answers: call})
	return req
}

func TestQuirksOfCompatibleStreamsAreRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		events []string
		want   llm.Chunk
	}{
		"missing and null fields": {[]string{
			`{"choices":[{"content_filter_results":{}}]}`,
			`{"choices":[{"delta":{"reasoning":"Hm."}}],"error":null,"usage":null}`,
			`{"choices":[{"delta":{"content":"Yes"},"finish_reason":"STOP"}]}`,
		}, llm.Chunk{Text: "Yes", Thinking: "Hm.", Stop: llm.StopDone}},
		"typed blocks": {[]string{
			delta(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"Y"}]}`), delta(`{"content":"es"}`), finished,
		}, llm.Chunk{Text: "Yes", Thinking: "Hm.", Stop: llm.StopDone}},
		"thinking only in the total": {
			[]string{finished, `{"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":915,"prompt_cache_hit_tokens":8}}`},
			llm.Chunk{Stop: llm.StopDone, Usage: llm.Usage{InputTokens: 10, OutputTokens: 905, CachedInputTokens: 8}},
		},
		"a refusal": {
			[]string{delta(`{"refusal":"I\n"}`), delta(`{"refusal":"cannot."}`), finished},
			llm.Chunk{Text: "I\ncannot.", Stop: llm.StopRefused, Refusal: "I cannot."},
		},
		"Gemini's filter": {[]string{`{"choices":[{"finish_reason":"content_filter: RECITATION"}]}`}, llm.Chunk{Stop: llm.StopRefused, Refusal: "RECITATION"}},
		"Gemini's calls": {[]string{
			delta(`{"tool_calls":[{"function":{"name":"list","arguments":{"path":"docs"}},"extra_content":{"google":{"thought_signature":"c2ln"}}}]}`), finished,
		}, llm.Chunk{Stop: llm.StopDone, Calls: []llm.CallPiece{{Name: "list", Arguments: `{"path":"docs"}`, Signature: "c2ln"}}}},
	} {
		provider, _ := open(t, compatible, llmtest.Always(stream(c.events...)))
		reply, err := llmtest.Collect(t, provider, llmtest.Request())
		require.NoError(t, err, name)
		assert.Equal(t, c.want, reply, name)
	}
}

func TestUnknownFinishReasonIsNotSuccess(t *testing.T) {
	t.Parallel()
	for url, event := range map[string]string{
		compatible: `{"choices":[{"delta":{"content":"Ye"},"finish_reason":"abort"}]}`,
		"":         `{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":"abort"}}}`,
	} {
		provider, _ := open(t, url, llmtest.Always(stream(event)))
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		require.Equal(t, &llm.Error{Fault: llm.Broken, Message: `the model stopped early, giving the reason "abort"`}, err)
	}
}

func TestThinkingGoesBackInTheFieldThatItCameIn(t *testing.T) {
	t.Parallel()
	for want, events := range map[string][]string{
		`{"reasoning":"Hm, so."}`: {delta(`{"reasoning":"Hm,"}`), delta(`{"reasoning":" so."}`), finished},
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"format":"v1","text":"Hm, so.","signature":"c2ln"},
			{"type":"reasoning.encrypted","index":0,"data":"AA"},{"type":"reasoning.encrypted","index":0,"data":"BB"}]}`: {
			delta(`{"reasoning":"Hm,","reasoning_details":[{"type":"reasoning.text","index":0,"format":"v1","text":"Hm,","signature":""}]}`),
			delta(`{"reasoning":" so.","reasoning_details":[{"type":"reasoning.text","index":0,"text":" so.","format":null}]}`),
			delta(`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"c2ln"}]}`),
			delta(`{"reasoning_details":[{"type":"reasoning.encrypted","index":0,"data":"AA"},{"type":"reasoning.encrypted","index":0,"data":"BB"}]}`),
			finished,
		},
	} {
		provider, _ := open(t, compatible, llmtest.Always(stream(events...)))
		reply, err := llmtest.Collect(t, provider, secondTurn(nil, ""))
		require.NoError(t, err)
		turn := sent(t, compatible, secondTurn(reply.Thought, "")).Get("messages.2")
		assert.JSONEq(t, want, turn.Get("{reasoning,reasoning_content,reasoning_details}").Raw)
	}
}

func TestServerThatRefusesReasoningContentIsNotSentItAgain(t *testing.T) {
	t.Parallel()
	provider, server := open(t, compatible, func(call llmtest.Call) llmtest.Response {
		if len(call.Thinking) > 0 {
			return llmtest.Response{Status: http.StatusUnprocessableEntity, Raw: `{"object":"error","message":{"detail":[{"type":"extra_forbidden",` +
				`"loc":["body","messages",2,"assistant","reasoning_content"],"msg":"Extra inputs are not permitted","input":"The seed temperature."}]}}`}
		}
		return llmtest.Response{Text: "Done."}
	})
	for range 2 {
		_, err := llmtest.Collect(t, provider, secondTurn(llm.Thought(`{"reasoning_content":"The seed temperature."}`), ""))
		require.NoError(t, err)
	}
	require.Len(t, server.Calls(), 3)
	assert.NotNil(t, server.Calls()[2].Temperature, "a word that the server only quoted is no refusal")
}

func TestGeminiGetsItsSignatureBackOrItsOwnStandIn(t *testing.T) {
	t.Parallel()
	const standIn = "skip_thought_signature_validator"
	for stored, want := range map[string]string{"c2ln": "c2ln", "": standIn, "stale": standIn} {
		provider, _ := open(t, compatible, func(call llmtest.Call) llmtest.Response {
			switch signature := gjson.GetBytes(call.Body, "messages.2.tool_calls.0.extra_content.google.thought_signature").Str; signature {
			case "":
				return llmtest.Response{Status: http.StatusBadRequest, Error: "Function call is missing a thought_signature in functionCall parts."}
			case "stale":
				return llmtest.Response{Status: http.StatusBadRequest, Error: "Corrupted thought signature."}
			default:
				return llmtest.Response{Text: signature}
			}
		})
		reply, err := llmtest.Collect(t, provider, secondTurn(nil, stored))
		require.NoError(t, err)
		assert.Equal(t, want, reply.Text)
	}
}

func TestModelThatRefusesToolsBesideThinkingKeepsItsEffortElsewhere(t *testing.T) {
	t.Parallel()
	for model, native := range map[string]bool{"gpt-5.4": true, "gpt-5.6": false} {
		provider, server := open(t, compatible, func(call llmtest.Call) llmtest.Response {
			if call.Offers("list") && (call.Effort != "" || !native) {
				return llmtest.Response{Status: http.StatusBadRequest, Error: "Function tools with reasoning_effort are not supported for " +
					model + " in /v1/chat/completions. Please use /v1/responses instead."}
			}
			return llmtest.Response{Text: "Done."}
		})
		for _, req := range []llm.Request{secondTurn(nil, ""), llmtest.Request()} {
			req.Effort = llm.EffortHigh
			_, err := llmtest.Collect(t, provider, req)
			require.NoError(t, err)
		}
		calls := server.Calls()
		assert.Equal(t, native, calls[len(calls)-2].Offers("list"), model)
		assert.Equal(t, "high", calls[len(calls)-1].Effort, model)
	}
}

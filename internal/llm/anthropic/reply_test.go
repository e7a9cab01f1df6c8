package anthropic_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/anthropic"
	"delibera/test/rig/llmtest"
)

const ended = `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`

func start(index int, block string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
}

func delta(index int, kind, text string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%[2]q:%q}}`, index, kind, text)
}

func toolRequest() llm.Request {
	req := llmtest.Request()
	req.Tools = []llm.Tool{{Name: "list", Schema: json.RawMessage(`{"type":"object"}`)}}
	return req
}

func TestSignedEmptyAndRedactedThinkingGoesBackInItsOrder(t *testing.T) {
	t.Parallel()
	const thinking, use = `{"type":"thinking","thinking":"","signature":""}`, `{"type":"tool_use","id":"one","name":"list","input":{}}`
	bodies := make(chan []byte, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		_, _ = io.WriteString(w, stream(
			start(0, thinking), delta(0, "thinking", "Hm,"), delta(0, "thinking", " <so>."), delta(0, "signature", "c2ln"),
			start(1, `{"type":"redacted_thinking","data":"QUFB"}`),
			start(2, `{"type":"text","text":""}`), delta(2, "text", "Looking."),
			start(3, thinking), delta(3, "signature", "ZW1wdHk="),
			start(4, use), ended).Raw)
	}))
	defer server.Close()
	provider, err := anthropic.New(llm.Endpoint{URL: server.URL})
	require.NoError(t, err)
	req := toolRequest()
	reply, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	<-bodies

	call := llm.ToolCall{ID: "one", Name: "list", Arguments: json.RawMessage(`{}`)}
	req.Messages = append(req.Messages,
		llm.Message{Role: llm.Assistant, Text: reply.Text, Calls: []llm.ToolCall{call}, Thought: reply.Thought}, llm.Message{Role: llm.ToolOutput, Answers: call})
	_, err = llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	assert.JSONEq(t, `[{"type":"thinking","thinking":"Hm, <so>.","signature":"c2ln"},{"type":"redacted_thinking","data":"QUFB"},
		{"type":"text","text":"Looking."},{"type":"thinking","thinking":"","signature":"ZW1wdHk="},`+use+`]`,
		gjson.GetBytes(<-bodies, "messages.1.content").Raw)
}

func TestMisnumberedBlocksStillMakeAReply(t *testing.T) {
	t.Parallel()
	reply, err := replay(t, start(3, `{"type":"text","text":"Y"}`), delta(5, "text", "es"), ended)
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Text: "Yes", Stop: llm.StopDone}, reply)
}

func TestRefusalGivesItsCategoryAndExplanation(t *testing.T) {
	t.Parallel()
	reply, err := replay(t, `{"type":"message_delta","delta":{"stop_reason":"refusal","stop_details":{"category":"cyber","explanation":"It is an exploit."}}}`)
	require.NoError(t, err)
	assert.Equal(t, llm.Chunk{Stop: llm.StopRefused, Refusal: "cyber: It is an exploit."}, reply)
}

func TestModelThatCannotStopThinkingIsAskedForLowEffort(t *testing.T) {
	t.Parallel()
	provider, server := open(t, func(call llmtest.Call) llmtest.Response {
		if call.Effort == "none" {
			return llmtest.Response{Status: http.StatusBadRequest, Error: `"thinking.type.disabled" is not supported for this model. Use "output_config.effort".`}
		}
		return llmtest.Response{Text: "{}"}
	})
	req := llmtest.Request()
	req.Effort = llm.EffortNone
	_, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	assert.Equal(t, "low", server.Calls()[1].Effort)
}

// It counts the whole process's allocations, so it is not parallel.
func TestLongReplyIsNotCopiedForEachDelta(t *testing.T) {
	allocated := func(deltas int) uint64 {
		events := slices.Repeat([]string{delta(0, "thinking", strings.Repeat("x", 400))}, deltas)
		provider, _ := open(t, llmtest.Always(stream(slices.Concat([]string{start(0, `{"type":"thinking"}`)}, events, []string{ended})...)))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, err := range provider.Stream(t.Context(), toolRequest()) {
			require.NoError(t, err)
		}
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	assert.Less(t, allocated(4000), 8*allocated(1000), "four times the reply would take sixteen times the copying")
}

package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"

	"delibera/internal/llm"
)

type anthropicDialect struct{}

func (anthropicDialect) parse(body []byte) (Call, error) {
	var req struct {
		conversation
		Temperature  *float64
		MaxTokens    int `json:"max_tokens"`
		OutputConfig struct {
			Format struct{ Schema json.RawMessage }
		} `json:"output_config"`
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call, err := req.call()
	call.MaxOutputTokens, call.Temperature = req.MaxTokens, req.Temperature
	call.Schema = req.OutputConfig.Format.Schema
	return call, err
}

func (anthropicDialect) failure(status int, message string) object {
	kinds := map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}

func (anthropicDialect) contentType() string { return "text/event-stream" }

func (d anthropicDialect) opening(resp Response) string {
	usage := object{"input_tokens": resp.Usage.InputTokens, "output_tokens": 0}
	message := object{"type": "message", "role": "assistant", "content": []object{}, "usage": usage}
	return d.event("message_start", object{"message": message}) + d.event("ping", object{}) +
		d.event("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
}

func (d anthropicDialect) thinking(delta string) string {
	return d.event("content_block_delta", object{"index": 0, "delta": object{"type": "thinking_delta", "thinking": delta}})
}

func (d anthropicDialect) text(delta string) string {
	return d.event("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": delta}})
}

// toolCall closes the previous content block and opens its own. Block 0 is the text.
func (d anthropicDialect) toolCall(index int, call llm.ToolCall) []string {
	block := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
	out := []string{d.event("content_block_stop", object{"index": index}) + d.event("content_block_start", object{"index": index + 1, "content_block": block})}
	for _, delta := range deltas(string(call.Arguments)) {
		out = append(out, d.event("content_block_delta", object{"index": index + 1, "delta": object{"type": "input_json_delta", "partial_json": delta}}))
	}
	return out
}

func (d anthropicDialect) interruption(message string) string {
	return d.event("error", d.failure(http.StatusInternalServerError, message))
}

func (d anthropicDialect) closing(resp Response) string {
	reasons := map[llm.Stop]string{llm.StopDone: "end_turn", llm.StopLength: "max_tokens", llm.StopRefused: "refusal"}
	last := object{"delta": object{"stop_reason": stopReason(resp, reasons, "tool_use")}, "usage": object{"output_tokens": resp.Usage.OutputTokens}}
	return d.event("content_block_stop", object{"index": len(resp.Calls)}) + d.event("message_delta", last) + d.event("message_stop", object{})
}

func (anthropicDialect) event(kind string, o object) string {
	o["type"] = kind
	return "event: " + kind + "\ndata: " + o.String() + "\n\n"
}

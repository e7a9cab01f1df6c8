package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"

	"delibera/internal/llm"
)

type openAIDialect struct{}

func (openAIDialect) parse(body []byte) (Call, error) {
	var req struct {
		conversation
		Temperature         *float64
		Seed                *int
		MaxTokens           int `json:"max_tokens"`
		MaxCompletionTokens int `json:"max_completion_tokens"`
		ResponseFormat      struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call, err := req.call()
	call.MaxOutputTokens = cmp.Or(req.MaxCompletionTokens, req.MaxTokens)
	call.Temperature, call.Seed = req.Temperature, req.Seed
	call.Schema = req.ResponseFormat.JSONSchema.Schema
	return call, err
}

func (openAIDialect) failure(status int, message string) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": nil}}
}

func (openAIDialect) contentType() string { return "text/event-stream" }

// opening has what gateways send before any text: a comment and a chunk with no choices.
func (d openAIDialect) opening(Response) string {
	return ": processing\n\n" + d.event(object{"choices": []object{}}) + d.choice(object{"role": "assistant", "content": nil}, nil)
}

func (d openAIDialect) thinking(delta string) string {
	return d.choice(object{"content": nil, "reasoning_content": delta}, nil)
}

func (d openAIDialect) text(delta string) string { return d.choice(object{"content": delta}, nil) }

func (d openAIDialect) toolCall(index int, call llm.ToolCall) []string {
	first := object{"index": index, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
	if call.Signature != "" {
		first["extra_content"] = object{"google": object{"thought_signature": call.Signature}}
	}
	out := []string{d.choice(object{"tool_calls": []object{first}}, nil)}
	for _, delta := range deltas(string(call.Arguments)) {
		out = append(out, d.choice(object{"tool_calls": []object{{"index": index, "function": object{"arguments": delta}}}}, nil))
	}
	return out
}

func (d openAIDialect) interruption(message string) string {
	return d.event(d.failure(http.StatusInternalServerError, message))
}

func (d openAIDialect) closing(resp Response) string {
	reasons := map[llm.Stop]string{llm.StopDone: "stop", llm.StopLength: "length", llm.StopRefused: "content_filter"}
	out := d.choice(object{}, new(stopReason(resp, reasons, "tool_calls")))
	if !resp.NoUsage {
		usage := object{"prompt_tokens": resp.Usage.InputTokens, "completion_tokens": resp.Usage.OutputTokens}
		out += d.event(object{"choices": []object{}, "usage": usage})
	}
	return out + "data: [DONE]\n\n"
}

func (d openAIDialect) choice(delta object, finish *string) string {
	return d.event(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (openAIDialect) event(o object) string { return "data: " + o.String() + "\n\n" }

package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

type openAIDialect struct{}

func (openAIDialect) parse(body []byte) (Call, error) {
	var req struct {
		conversation
		Temperature         *float64
		Seed                *int
		MaxTokens           int    `json:"max_tokens"`
		MaxCompletionTokens int    `json:"max_completion_tokens"`
		ReasoningEffort     string `json:"reasoning_effort"`
		ResponseFormat      struct {
			JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call, err := req.call()
	call.MaxOutputTokens = cmp.Or(req.MaxCompletionTokens, req.MaxTokens)
	call.Temperature, call.Seed, call.Effort = req.Temperature, req.Seed, req.ReasoningEffort
	call.Schema = req.ResponseFormat.JSONSchema.Schema
	return call, err
}

// lackOfThinking is in DeepSeek's words.
func (openAIDialect) lackOfThinking() error {
	return refusalError("The `reasoning_content` in the thinking mode must be passed back to the API.")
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
	return ": processing\n\n" + d.event(object{"choices": []object{}}) + d.choice(object{"role": "assistant", "content": nil})
}

func (d openAIDialect) thinking(resp Response) []string {
	return eachDelta(resp.Thinking, func(delta string) string { return d.choice(object{"content": nil, "reasoning_content": delta}) })
}

func (d openAIDialect) text(resp Response) []string {
	return eachDelta(resp.Text, func(delta string) string { return d.choice(object{"content": delta}) })
}

func (d openAIDialect) toolCall(resp Response, index int) []string {
	call := resp.Calls[index]
	first := object{"index": index, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
	if call.Signature != "" {
		first["extra_content"] = object{"google": object{"thought_signature": call.Signature}}
	}
	out := []string{d.choice(object{"tool_calls": []object{first}})}
	for _, delta := range deltas(string(call.Arguments)) {
		out = append(out, d.choice(object{"tool_calls": []object{{"index": index, "function": object{"arguments": delta}}}}))
	}
	return out
}

func (d openAIDialect) interruption(message string) string {
	return d.event(d.failure(http.StatusInternalServerError, message))
}

func (d openAIDialect) closing(resp Response) string {
	reasons := map[llm.Stop]string{llm.StopDone: "stop", llm.StopLength: "length", llm.StopRefused: "content_filter"}
	last := object{"index": 0, "delta": object{}, "finish_reason": stopReason(resp, reasons, "tool_calls")}
	if resp.Refusal != "" {
		last["content_filter_results"] = filterResults(resp)
	}
	out := d.event(object{"choices": []object{last}})
	if u := resp.Usage; !resp.NoUsage && gjson.GetBytes(resp.call.Body, "stream_options.include_usage").Bool() {
		usage := object{
			"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"prompt_tokens_details": cacheDetails(u),
		}
		out += d.event(object{"choices": []object{}, "usage": usage})
	}
	return out + "data: [DONE]\n\n"
}

func cacheDetails(u llm.Usage) object {
	return object{"cached_tokens": u.CachedInputTokens, "cache_write_tokens": u.CacheWriteTokens}
}

// filterResults are in Azure's form.
func filterResults(resp Response) object {
	return object{"hate": object{"filtered": false}, resp.Refusal: object{"filtered": true}}
}

func (d openAIDialect) choice(delta object) string {
	return d.event(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
}

func (openAIDialect) event(o object) string { return "data: " + o.String() + "\n\n" }

package llmtest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"delibera/internal/llm"
)

type anthropicDialect struct{}

func (anthropicDialect) parse(body []byte) (Call, error) {
	var req struct {
		conversation
		Temperature  *float64
		MaxTokens    int `json:"max_tokens"`
		Thinking     struct{ Type string }
		OutputConfig struct {
			Format struct{ Schema json.RawMessage }
			Effort string
		} `json:"output_config"`
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call, err := req.call()
	call.MaxOutputTokens, call.Temperature = req.MaxTokens, req.Temperature
	call.Schema, call.Effort = req.OutputConfig.Format.Schema, req.OutputConfig.Effort
	switch {
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, call.Effort):
		return call, refusalError("output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'")
	case req.Thinking.Type == "adaptive" && req.Temperature != nil && *req.Temperature != 1:
		return call, refusalError("`temperature` may only be set to 1 when thinking is enabled or in adaptive mode.")
	case req.MaxTokens == 0:
		return call, refusalError("max_tokens: Field required")
	case req.Thinking.Type == "disabled":
		call.Effort = "none"
	}
	return call, cmp.Or(err, checkBlocks(req.conversation))
}

// checkBlocks refuses a blank text, and thinking that was altered or whose conversation was.
func checkBlocks(c conversation) error {
	var before []llm.Message
	for i, m := range c.Messages {
		for j, b := range m.Content {
			switch {
			case b.Type == "text" && strings.TrimSpace(b.Text) == "":
				return refusalError("messages: text content blocks must contain non-whitespace text")
			case b.Type == "thinking" && b.Signature != signature(before, b.Thinking):
				return refusalError(fmt.Sprintf("messages.%d.content.%d: Invalid `signature` in `thinking` block. "+
					"The block is bound to a different conversation.", i, j))
			}
		}
		before = append(before, m.read()...)
	}
	return nil
}

// signature binds thinking to the messages before it.
func signature(before []llm.Message, thinking string) string {
	sum := sha256.Sum256([]byte(Call{Messages: before}.Text() + thinking))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (anthropicDialect) lackOfThinking() error {
	return refusalError("messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`. " +
		"When `thinking` is enabled, a final `assistant` message must start with a thinking block.")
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

func (anthropicDialect) opening(resp Response) string {
	u := resp.Usage
	usage := object{
		"input_tokens": u.InputTokens - u.CachedInputTokens - u.CacheWriteTokens, "output_tokens": 0,
		"cache_read_input_tokens": u.CachedInputTokens, "cache_creation_input_tokens": u.CacheWriteTokens,
	}
	message := object{"type": "message", "role": "assistant", "content": []object{}, "usage": usage}
	return namedEvent("message_start", object{"message": message}) + namedEvent("ping", object{})
}

func (d anthropicDialect) thinking(resp Response) []string {
	if resp.Thinking == "" {
		return nil
	}
	frames := d.deltas(0, "thinking_delta", "thinking", resp.Thinking)
	frames[len(frames)-1] += strings.Join(d.deltas(0, "signature_delta", "signature", signature(resp.call.Messages, resp.Thinking)), "")
	return d.block(0, object{"type": "thinking", "thinking": "", "signature": ""}, frames)
}

func (d anthropicDialect) text(resp Response) []string {
	if resp.Text == "" {
		return nil
	}
	index := textIndex(resp)
	return d.block(index, object{"type": "text", "text": ""}, d.deltas(index, "text_delta", "text", resp.Text))
}

func (d anthropicDialect) toolCall(resp Response, i int) []string {
	call, index := resp.Calls[i], callIndex(resp, i)
	start := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
	return d.block(index, start, d.deltas(index, "input_json_delta", "partial_json", string(call.Arguments)))
}

func (anthropicDialect) block(index int, start object, frames []string) []string {
	return enclosed(namedEvent("content_block_start", object{"index": index, "content_block": start}),
		frames, namedEvent("content_block_stop", object{"index": index}))
}

func (anthropicDialect) deltas(index int, kind, field, text string) []string {
	return eachDelta(text, func(delta string) string {
		return namedEvent("content_block_delta", object{"index": index, "delta": object{"type": kind, field: delta}})
	})
}

func (d anthropicDialect) interruption(message string) string {
	return namedEvent("error", d.failure(http.StatusInternalServerError, message))
}

func (anthropicDialect) closing(resp Response) string {
	reasons := map[llm.Stop]string{llm.StopDone: "end_turn", llm.StopLength: "max_tokens", llm.StopRefused: "refusal"}
	delta := object{"stop_reason": stopReason(resp, reasons, "tool_use")}
	if resp.Refusal != "" {
		delta["stop_details"] = object{"type": "refusal", "category": resp.Refusal, "explanation": nil}
	}
	return namedEvent("message_delta", object{"delta": delta, "usage": object{"output_tokens": resp.Usage.OutputTokens}}) +
		namedEvent("message_stop", object{})
}

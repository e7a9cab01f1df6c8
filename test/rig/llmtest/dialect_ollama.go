package llmtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/llm"
)

type ollamaDialect struct{}

func (ollamaDialect) parse(body []byte) (Call, error) {
	var req struct {
		conversation
		Format, Think json.RawMessage
		Options       struct {
			NumCtx      int `json:"num_ctx"`
			NumPredict  int `json:"num_predict"`
			Temperature *float64
			Seed        *int
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call, err := req.call()
	call.ContextTokens, call.MaxOutputTokens = req.Options.NumCtx, req.Options.NumPredict
	call.Temperature, call.Seed = req.Options.Temperature, req.Options.Seed
	call.Effort = strings.Replace(strings.Trim(string(req.Think), `"`), "false", "none", 1)
	if !slices.Contains([]string{"", "none", "true", "low", "medium", "high", "max"}, call.Effort) {
		return call, fmt.Errorf("invalid think value: %s", req.Think)
	}
	if bytes.HasPrefix(req.Format, []byte("{")) {
		call.Schema = req.Format
	}
	return call, err
}

func (ollamaDialect) lackOfThinking() error { return nil }

func (ollamaDialect) failure(_ int, message string) object { return object{"error": message} }

func (ollamaDialect) contentType() string { return "application/x-ndjson" }

func (ollamaDialect) opening(Response) string { return "" }

func (d ollamaDialect) thinking(resp Response) []string {
	return eachDelta(resp.Thinking, func(delta string) string {
		return d.line(object{"message": object{"role": "assistant", "content": "", "thinking": delta}, "done": false})
	})
}

func (d ollamaDialect) text(resp Response) []string {
	return eachDelta(resp.Text, func(delta string) string {
		return d.line(object{"message": object{"role": "assistant", "content": delta}, "done": false})
	})
}

// toolCall sends broken arguments in a string, as a gateway would. Ollama itself sends only objects.
func (d ollamaDialect) toolCall(resp Response, index int) []string {
	call := resp.Calls[index]
	function := object{"index": index, "name": call.Name, "arguments": call.Arguments}
	if !json.Valid(call.Arguments) {
		function["arguments"] = string(call.Arguments)
	}
	calls := []object{{"id": call.ID, "function": function}}
	return []string{d.line(object{"message": object{"role": "assistant", "content": "", "tool_calls": calls}, "done": false})}
}

func (d ollamaDialect) interruption(message string) string { return d.line(object{"error": message}) }

func (d ollamaDialect) closing(resp Response) string {
	// Ollama has no filter of its own, but a gateway that speaks its protocol may.
	reasons := map[llm.Stop]string{llm.StopDone: "stop", llm.StopLength: "length", llm.StopRefused: "content_filter"}
	last := object{"message": object{"role": "assistant", "content": ""}, "done": true, "done_reason": reasons[resp.Stop]}
	if !resp.NoUsage {
		last["prompt_eval_count"], last["eval_count"] = resp.Usage.InputTokens, resp.Usage.OutputTokens
		last["prompt_eval_cached_count"] = resp.Usage.CachedInputTokens
	}
	return d.line(last)
}

func (ollamaDialect) line(o object) string { return o.String() + "\n" }

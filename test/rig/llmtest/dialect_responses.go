package llmtest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

// responsesDialect is OpenAI's Responses API, for a client that stores nothing on the server.
type responsesDialect struct{ openAIDialect }

type responseItem struct {
	Type, ID, Name, Arguments string
	Role                      llm.Role
	Content, Output           content
	CallID                    string `json:"call_id"`
	EncryptedContent          []byte `json:"encrypted_content"`
	Summary                   []block
}

func (responsesDialect) parse(body []byte) (Call, error) {
	var req struct {
		Model, Instructions string
		Input               []responseItem
		Tools               []function
		Temperature         *float64
		MaxOutputTokens     int `json:"max_output_tokens"`
		Reasoning           struct{ Effort string }
		Text                struct {
			Format struct{ Schema json.RawMessage }
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Call{}, err
	}
	call := Call{
		Model: req.Model, System: req.Instructions, Schema: req.Text.Format.Schema,
		MaxOutputTokens: req.MaxOutputTokens, Temperature: req.Temperature, Effort: req.Reasoning.Effort,
	}
	for _, t := range req.Tools {
		call.Tools = append(call.Tools, llm.Tool{Name: t.Name, Description: t.Description, Schema: t.Parameters})
	}
	for _, name := range []string{"messages", "seed", "max_tokens", "response_format", "reasoning_effort"} {
		if gjson.GetBytes(body, name).Exists() {
			return call, refusalError("Unknown parameter: '" + name + "'.")
		}
	}
	if req.MaxOutputTokens > 0 && req.MaxOutputTokens < 16 {
		return call, refusalError("Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.")
	}
	for _, item := range req.Input {
		call.readItem(item)
	}
	return call, cmp.Or(checkItems(req.Input), pair(call.Messages))
}

// readItem joins the items of one turn into one message.
func (c *Call) readItem(item responseItem) {
	switch item.Type {
	case "reasoning":
		c.Thinking = append(c.Thinking, string(item.EncryptedContent))
	case "function_call_output":
		c.Messages = append(c.Messages, llm.Message{Role: llm.ToolOutput, Text: item.Output.String(), Answers: llm.ToolCall{ID: item.CallID}})
	case "function_call":
		if len(c.Messages) == 0 || c.Messages[len(c.Messages)-1].Role != llm.Assistant {
			c.Messages = append(c.Messages, llm.Message{Role: llm.Assistant})
		}
		turn := &c.Messages[len(c.Messages)-1]
		turn.Calls = append(turn.Calls, llm.ToolCall{ID: item.CallID, Name: item.Name, Arguments: json.RawMessage(item.Arguments)})
	default:
		c.Messages = append(c.Messages, llm.Message{Role: item.Role, Text: item.Content.String()})
	}
}

// checkItems requires that reasoning comes whole, and together with the items that it led to.
func checkItems(items []responseItem) error {
	reasoned := false
	for i, item := range items {
		switch {
		case item.Type != "reasoning" && item.ID == "":
			reasoned = false
		case item.Type != "reasoning" && !reasoned:
			return refusalError(fmt.Sprintf("Item '%s' of type '%s' was provided without its required 'reasoning' item.", item.ID, item.Type))
		case item.Type != "reasoning":
		case item.Summary == nil:
			return refusalError(fmt.Sprintf("Missing required parameter: 'input[%d].summary'.", i))
		case len(item.EncryptedContent) == 0:
			return refusalError(fmt.Sprintf("Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID))
		case i == len(items)-1 || items[i+1].ID == "":
			return refusalError(fmt.Sprintf("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID))
		default:
			reasoned = true
		}
	}
	return nil
}

// lackOfThinking is nil, because a call that comes without its id needs no reasoning.
func (responsesDialect) lackOfThinking() error { return nil }

func (responsesDialect) opening(Response) string {
	return namedEvent("response.created", object{"response": object{"status": "in_progress", "error": nil, "output": []object{}}})
}

func (d responsesDialect) thinking(resp Response) []string {
	if resp.Thinking == "" {
		return nil
	}
	done := object{"summary": []object{{"type": "summary_text", "text": resp.Thinking}}}
	if slices.ContainsFunc(gjson.GetBytes(resp.call.Body, "include").Array(), func(r gjson.Result) bool { return r.Str == "reasoning.encrypted_content" }) {
		done["encrypted_content"] = base64.StdEncoding.EncodeToString([]byte(resp.Thinking))
	}
	return d.item(resp, 0, object{"type": "reasoning", "summary": []object{}}, "reasoning_summary_text", resp.Thinking, done)
}

func (d responsesDialect) text(resp Response) []string {
	if resp.Text == "" {
		return nil
	}
	added := object{"type": "message", "role": "assistant", "phase": "commentary", "content": []object{}}
	return d.item(resp, textIndex(resp), added, "output_text", resp.Text, object{"content": []object{{"type": "output_text", "text": resp.Text}}})
}

func (d responsesDialect) toolCall(resp Response, i int) []string {
	call := resp.Calls[i]
	added := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": ""}
	return d.item(resp, callIndex(resp, i), added, "function_call_arguments", string(call.Arguments), object{"arguments": string(call.Arguments)})
}

// item streams an item, whose text comes in deltas of the given kind, and which ends with the fields in done.
func (responsesDialect) item(resp Response, index int, item object, kind, text string, done object) []string {
	item["id"] = fmt.Sprintf("item_%d_%d", len(resp.call.Messages), index)
	start := namedEvent("response.output_item.added", object{"output_index": index, "item": item})
	frames := eachDelta(text, func(delta string) string {
		return namedEvent("response."+kind+".delta", object{"output_index": index, "item_id": item["id"], "delta": delta})
	})
	maps.Copy(item, done)
	return enclosed(start, frames, namedEvent("response.output_item.done", object{"output_index": index, "item": item}))
}

func (responsesDialect) interruption(message string) string {
	return namedEvent("response.failed", object{"response": object{"status": "failed", "error": object{"code": "server_error", "message": message}}})
}

func (responsesDialect) closing(resp Response) string {
	status, response := "completed", object{"error": nil}
	if reason := map[llm.Stop]string{llm.StopLength: "max_output_tokens", llm.StopRefused: "content_filter"}[resp.Stop]; reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	if resp.Refusal != "" {
		response["content_filters"] = []object{{"blocked": true, "content_filter_results": filterResults(resp)}}
	}
	if u := resp.Usage; !resp.NoUsage {
		response["usage"] = object{
			"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"input_tokens_details": cacheDetails(u),
		}
	}
	response["status"] = status
	return namedEvent("response."+status, object{"response": response})
}

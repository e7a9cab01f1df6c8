package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/llm"
)

// A conversation is the part of a request that the vendors spell nearly alike.
type conversation struct {
	Model    string
	System   content
	Messages []message
	Tools    []struct {
		function          // Anthropic's spelling
		Function function // the others'
	}
}

type message struct {
	Role             llm.Role
	Content          content
	Thinking         string // Ollama's spelling
	ReasoningContent string `json:"reasoning_content"`
	ToolCallID       string `json:"tool_call_id"`
	ToolCalls        []struct {
		ID       string
		Function function
	} `json:"tool_calls"`
}

type function struct {
	Name, Description     string
	Parameters, Arguments json.RawMessage
	InputSchema           json.RawMessage `json:"input_schema"`
}

// content is sent either as a string or as a list of blocks.
type content []block

type block struct {
	Type, Text, ID, Name string
	Thinking, Signature  string
	Input                json.RawMessage
	ToolUseID            string `json:"tool_use_id"`
	Content              content
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) String() string {
	var text strings.Builder
	for _, block := range c {
		text.WriteString(block.Text)
	}
	return text.String()
}

func (c conversation) call() (Call, error) {
	call := Call{Model: c.Model, System: c.System.String()}
	if len(c.Messages) == 0 {
		return call, errors.New("messages: at least one message is required")
	}
	for _, m := range c.Messages {
		if m.Role == "system" {
			call.System += m.Content.String()
			continue
		}
		call.Messages = append(call.Messages, m.read()...)
		if thinking := m.thinking(); thinking != "" {
			call.Thinking = append(call.Thinking, thinking)
		} else if len(call.Messages[len(call.Messages)-1].Calls) > 0 {
			call.lacksThinking = true
		}
	}
	for _, t := range c.Tools {
		tool := llm.Tool{Name: cmp.Or(t.Name, t.Function.Name), Description: cmp.Or(t.Description, t.Function.Description)}
		tool.Schema = slices.Concat(t.InputSchema, t.Function.Parameters)
		call.Tools = append(call.Tools, tool)
	}
	return call, pair(call.Messages)
}

func (m message) thinking() string {
	if len(m.Content) > 0 && m.Content[0].Type == "thinking" {
		return m.Content[0].Thinking
	}
	return m.Thinking + m.ReasoningContent
}

// read gives several messages for one of Anthropic's that contains tool results.
func (m message) read() []llm.Message {
	var results []llm.Message
	own := llm.Message{Role: m.Role, Text: m.Content.String(), Answers: llm.ToolCall{ID: m.ToolCallID}}
	for _, call := range m.ToolCalls {
		arguments, quoted := call.Function.Arguments, ""
		if json.Unmarshal(arguments, &quoted) == nil {
			arguments = json.RawMessage(quoted)
		}
		own.Calls = append(own.Calls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: arguments})
	}
	for _, b := range m.Content {
		switch b.Type {
		case "tool_use":
			own.Calls = append(own.Calls, llm.ToolCall{ID: b.ID, Name: b.Name, Arguments: b.Input})
		case "tool_result":
			results = append(results, llm.Message{Role: llm.ToolOutput, Text: b.Content.String(), Answers: llm.ToolCall{ID: b.ToolUseID}})
		}
	}
	if len(results) > 0 && own.Text == "" {
		return results
	}
	return append(results, own)
}

// pair gives each tool output its call. Like the hosted services, it refuses an
// id that is used twice, and calls and outputs that do not match.
func pair(messages []llm.Message) error {
	used, open := map[string]bool{"": true}, map[string]llm.ToolCall{}
	for i, m := range messages {
		if m.Role == llm.ToolOutput {
			call, ok := open[m.Answers.ID]
			if !ok {
				return fmt.Errorf("messages.%d answers no open tool call", i)
			}
			messages[i].Answers = call
			delete(open, call.ID)
		} else if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			if used[call.ID] {
				return fmt.Errorf("messages.%d has the empty or repeated id %q", i, call.ID)
			}
			used[call.ID], open[call.ID] = true, call
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("%d tool calls have no output", len(open))
	}
	return nil
}

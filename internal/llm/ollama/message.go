package ollama

import (
	"encoding/json"

	"delibera/internal/llm"
)

// Ollama's own types would drop the keywords of a schema that they do not know,
// and round the large numbers of a call, so these keep both as they are written.
type (
	message struct {
		Role       llm.Role   `json:"role"`
		Content    string     `json:"content"`
		Thinking   string     `json:"thinking,omitempty"`
		ToolCalls  []toolCall `json:"tool_calls,omitempty"`
		ToolName   string     `json:"tool_name,omitempty"`
		ToolCallID string     `json:"tool_call_id,omitempty"`
	}
	toolCall struct {
		ID       string   `json:"id,omitempty"`
		Function function `json:"function"`
	}
	tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
		Arguments   json.RawMessage `json:"arguments,omitempty"`
	}
)

// A thought is the [llm.Thought] of this protocol.
type thought struct {
	Thinking string `json:"thinking"`
}

func messages(prompt llm.Prompt) []message {
	var out []message
	if prompt.System != "" {
		out = append(out, message{Role: "system", Content: prompt.System})
	}
	for _, m := range prompt.Messages {
		next := message{Role: m.Role, Content: m.Content(), ToolName: m.Answers.Name, ToolCallID: m.Answers.ID}
		if t := (thought{}); json.Unmarshal(m.Thought, &t) == nil {
			next.Thinking = t.Thinking
		}
		for _, call := range m.Calls {
			next.ToolCalls = append(next.ToolCalls, toolCall{call.ID, function{Name: call.Name, Arguments: call.Arguments}})
		}
		out = append(out, next)
	}
	return out
}

func tools(prompt llm.Prompt) []tool {
	var out []tool
	for _, t := range prompt.Tools {
		out = append(out, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	return out
}

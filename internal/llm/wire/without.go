package wire

import (
	"fmt"
	"slices"
	"strings"

	"delibera/internal/llm"
)

// without takes the parameters in omit out of a request, where that is the same in every protocol.
func without(req llm.Request, omit Param) llm.Request {
	if omit.Has(Schema) {
		req = WithoutSchema(req)
	}
	if omit.Has(Tools) {
		req = withoutTools(req)
	}
	if omit.Has(Thoughts) {
		req.Messages = slices.Clone(req.Messages)
		for i, m := range req.Messages {
			req.Messages[i] = m.WithoutThinking()
		}
	}
	if omit.Has(Cap) {
		req.MaxOutputTokens = 0
	}
	return req
}

// WithoutSchema removes the schema from a request. A strict schema is added to the last message as text;
// a user's own schema, which is not strict, is already in the prompt.
func WithoutSchema(req llm.Request) llm.Request {
	if last := len(req.Messages) - 1; req.Schema.Strict && last >= 0 {
		req.Messages = slices.Clone(req.Messages)
		req.Messages[last].Text += "\n\nReply with only a JSON value that fits this JSON Schema:\n" + string(req.Schema.JSON)
	}
	req.Schema = llm.Schema{}
	return req
}

// withoutTools puts a request's tools and calls into its text, for a server that
// takes none. The calls of the reply are then salvaged from its text.
func withoutTools(req llm.Request) llm.Request {
	if len(req.Tools) == 0 {
		return req
	}
	var system strings.Builder
	system.WriteString(req.System + "\n\n" + `To call a tool, reply with {"name": "TOOL", "arguments": {...}} and wait for its result. The tools are:`)
	for _, tool := range req.Tools {
		fmt.Fprintf(&system, "\n\n%s: %s\nThe JSON Schema of its arguments: %s", tool.Name, tool.Description, tool.Schema)
	}
	var messages []llm.Message
	for _, m := range req.Messages {
		plain := llm.Message{Role: m.Role, Text: m.Text, Shared: m.Shared}
		for _, call := range m.Calls {
			plain.Text += fmt.Sprintf("\n{\"name\": %q, \"arguments\": %s}", call.Name, call.Arguments)
		}
		if m.Role == llm.ToolOutput {
			plain = llm.Message{Role: llm.User, Text: "The result of " + m.Answers.Name + ":\n" + m.Text}
		}
		// The templates of such models often insist that the roles take turns.
		if last := len(messages) - 1; last >= 0 && messages[last].Role == plain.Role {
			messages[last].Text += "\n\n" + plain.Content()
		} else {
			messages = append(messages, plain)
		}
	}
	req.System, req.Messages, req.Tools = system.String(), messages, nil
	return req
}

package wire

import (
	"fmt"
	"strings"

	"delibera/internal/llm"
)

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

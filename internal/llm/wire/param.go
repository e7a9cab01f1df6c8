package wire

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"delibera/internal/llm"
)

// A Param is a set of request parameters that some models refuse. A model's
// name does not tell which: new ones appear, and Azure hides it altogether.
type Param uint8

// The parameters that a request can do without.
const (
	Temperature Param = 1 << iota
	Seed
	Schema
	CapName // the usual name for the output cap; without it, the other is sent
	Cap
	Tools // without them, the prompt describes the tools
)

// Has reports whether p is in the set.
func (set Param) Has(p Param) bool { return set&p != 0 }

var (
	temperatureWords = regexp.MustCompile(`(?i)\btemperature\b`)
	seedWords        = regexp.MustCompile(`(?i)\bseed\b`)
	schemaWords      = regexp.MustCompile(`(?i)schema|response_format|output_config|output.format|structured output|grammar`)
	capWords         = regexp.MustCompile(`(?i)max_(completion_)?tokens`)
	toolsWords       = regexp.MustCompile(`(?i)does not support tools|support tool use|enable-auto-tool-choice|tools param requires`)
	rangeWords       = regexp.MustCompile(`(?i)too large|at most|less than|between|range`)
)

func (f *failure) names(p Param) bool {
	invalid := f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
	switch p {
	case Temperature:
		return invalid && f.says(temperatureWords)
	case Seed:
		return invalid && f.says(seedWords)
	case Schema:
		// Local servers answer 500 when a schema does not compile to a grammar.
		return (invalid || f.status == http.StatusInternalServerError) && f.says(schemaWords)
	case CapName, Cap:
		return invalid && f.says(capWords)
	case Tools:
		return f.says(toolsWords) // under 400, 404 or 500, by server
	}
	return false
}

// refusedParam returns the parameter that err complains of, among those still being sent, or 0. The
// refusal is lasting, and worth remembering, unless it is about this one request's value.
func (s *Server) refusedParam(err error, req llm.Request, omit Param) (p Param, lasting bool) {
	f, ok := errors.AsType[*failure](err)
	if !ok || f.fault() == llm.Overflow {
		return 0, false
	}
	for _, p := range s.vendor.Optional {
		if !omit.Has(p) && f.names(p) {
			return p, !f.says(rangeWords) && (p != Schema || req.Schema.Strict)
		}
	}
	return 0, false
}

func (s *Server) refusedBy(model string) Param {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused[model]
}

func (s *Server) remember(model string, refused Param) {
	if refused == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused[model] |= refused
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

// Package llmtest gives tests a model server on loopback: a scripted fake that speaks each vendor's
// protocol, or a real Ollama or llama-server. It imports no vendor SDK, so a mistake in an SDK cannot
// hide in both sides of a test. Of the product it imports only llm.
package llmtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"delibera/internal/llm"
)

// A Call is a chat request, whichever protocol carried it.
type Call struct {
	Model           string
	System          string
	Messages        []llm.Message // with their calls, and each tool output with the call that it answers
	Thinking        []string      // the thinking of earlier turns that was sent back, in order
	Tools           []llm.Tool
	Schema          json.RawMessage // nil unless the reply is constrained to one
	MaxOutputTokens int
	ContextTokens   int // only Ollama's protocol carries it
	Temperature     *float64
	Seed            *int
	Effort          string // in the protocol's own word; "none" if thinking is turned off
	URI             string // the path and query
	Header          http.Header
	Body            []byte

	// lacksThinking says that an earlier turn called tools, and came without its thinking.
	lacksThinking bool
}

// Text is the system prompt and every message, one after another.
func (c Call) Text() string {
	parts := []string{c.System}
	for _, m := range c.Messages {
		parts = append(parts, m.Content())
	}
	return strings.Join(parts, "\n")
}

// Offers reports whether the request has a tool of that name.
func (c Call) Offers(tool string) bool {
	return slices.ContainsFunc(c.Tools, func(t llm.Tool) bool { return t.Name == tool })
}

// Outputs are the results of the conversation's tool calls, in order.
func (c Call) Outputs() []llm.Message {
	return slices.DeleteFunc(slices.Clone(c.Messages), func(m llm.Message) bool { return m.Role != llm.ToolOutput })
}

// ToolCall is a call for [Response.Calls].
func ToolCall(name, arguments string) llm.ToolCall {
	return llm.ToolCall{Name: name, Arguments: json.RawMessage(arguments)}
}

// A Response scripts the answer to one [Call].
type Response struct {
	Text     string
	Thinking string
	// Calls follow the text. Their Arguments are sent as they are, JSON or not, and
	// an ID that is left out is not sent.
	Calls []llm.ToolCall
	Stop  llm.Stop // zero means [llm.StopDone]
	// Refusal is the category of a [llm.StopRefused], where the protocol has a place for one.
	Refusal string

	// Delay is the wait before the first byte. Zero means a short one, because
	// a model that answers at once hides races.
	Delay time.Duration
	// WaitFor keeps the call open until it is closed or the client leaves.
	WaitFor <-chan struct{}
	// Pause does the same halfway through the stream.
	Pause <-chan struct{}

	// Status makes the answer an HTTP error whose message is Error. Without a
	// Status, an Error arrives in the stream, after Text.
	Status int
	Error  string
	Header http.Header
	// EOF ends the stream after Text, with no finish marker.
	EOF bool
	// Raw is sent as the whole body, for a vendor's exact words.
	Raw string

	Usage   llm.Usage // zero means one token for every four bytes
	NoUsage bool

	call Call // the one that it answers
}

const (
	defaultDelay   = 10 * time.Millisecond
	deltaGap       = time.Millisecond
	deltasPerReply = 4
)

func (r Response) withDefaults(call Call) Response {
	r.call = call
	if r.Delay == 0 {
		r.Delay = defaultDelay
	}
	if r.Stop == "" {
		r.Stop = llm.StopDone
	}
	switch {
	case r.NoUsage:
		r.Usage = llm.Usage{}
	case r.Usage == llm.Usage{}:
		r.Usage = llm.Usage{InputTokens: tokens(call.Text()), OutputTokens: tokens(r.Thinking + r.Text)}
		for _, c := range r.Calls {
			r.Usage.OutputTokens += tokens(c.Name + string(c.Arguments))
		}
	}
	return r
}

func tokens(text string) int { return (len(text) + 3) / 4 }

// deltas cuts text into a few pieces, between characters.
func deltas(text string) []string {
	var pieces []string
	runes := []rune(text)
	size := (len(runes) + deltasPerReply - 1) / deltasPerReply
	for len(runes) > 0 {
		n := min(size, len(runes))
		pieces, runes = append(pieces, string(runes[:n])), runes[n:]
	}
	return pieces
}

// Package llm is the engine's interface to language models: the contract that every vendor implements,
// the retry policy, and the recovery of JSON and tool calls from a malformed reply. Of this module it
// may import only text, and never the vendors in its sub-packages.
package llm

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
)

// A Provider is one model server. It makes a single attempt for each call:
// retries belong to [Client].
type Provider interface {
	// Stream yields the reply as it arrives. A whole reply has a chunk with
	// Stop set; a stream that ends without one was cut. An error ends the
	// sequence, and is an [*Error] unless ctx is done.
	Stream(ctx context.Context, req Request) iter.Seq2[Chunk, error]

	// Check reports, without spending tokens, whether the server answers and
	// offers the model. Its error is an [*Error] that says what to do.
	Check(ctx context.Context, model string) error
}

// An Endpoint is where a provider is reached.
type Endpoint struct {
	URL    string // empty for the vendor's own
	APIKey string
	// Headers are sent with every request. Their values are treated as secrets.
	Headers http.Header
	HTTP    *http.Client
	// Settings is empty when the endpoint comes from the DELIBERA_ variables.
	Settings Settings
}

// Settings name the places where an [Endpoint] was configured, so that an error
// can say what to change.
type Settings struct{ Type, URL, APIKey, Model string }

// A Request is one attempt at one model.
type Request struct {
	Prompt
	Model           string
	Temperature     float64 // 0 to 2
	Seed            int32   // never negative
	ContextTokens   int
	MaxOutputTokens int // thinking included
	Effort          Effort
	// Label names the call in traces. It is not sent.
	Label string
}

// A Prompt is what a model is asked, whichever model that is.
type Prompt struct {
	System   string
	Messages []Message
	Schema   Schema
	Tools    []Tool
}

// A Message is one turn of a conversation.
type Message struct {
	Role Role
	// Shared is the start of the message, which other calls send too, and Text is the rest. They are
	// separate so that concurrent calls keep one copy of a long input in memory, and so that a provider
	// can mark it for its prompt cache.
	Shared, Text string
	// Calls are the tools that an [Assistant] called. A [ToolOutput] follows for each.
	Calls []ToolCall
	// Answers is the call whose result a [ToolOutput] carries.
	Answers ToolCall
	// Author is the model that wrote an [Assistant] message, as [Model.String] names it. Only that
	// model is sent the Thought again, and the signatures of the Calls.
	Author  string
	Thought Thought
}

// A Thought is the thinking behind a reply, in the form in which its provider must be sent it on the
// next turn of a tool loop. It is JSON that only the provider reads.
type Thought = json.RawMessage

// Content is the whole text of the message.
func (m Message) Content() string { return m.Shared + m.Text }

// WithoutThinking is the message without its Thought and the signatures of its calls.
func (m Message) WithoutThinking() Message {
	m.Thought, m.Calls = nil, slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Signature = ""
	}
	return m
}

// A Role says who wrote a [Message].
type Role string

// The roles of a conversation.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolOutput Role = "tool"
)

// A Schema constrains a reply to JSON. The zero value asks for free text.
type Schema struct {
	Name string
	JSON json.RawMessage
	// Strict says that JSON keeps to the subset that every vendor enforces:
	// closed objects, every property required, no bounds and no references.
	Strict bool
}

// A Chunk is a piece of a streamed reply. Any of its fields may be empty.
type Chunk struct {
	Text     string
	Thinking string  // billed, but never part of the answer
	Thought  Thought // whole; it replaces any earlier one
	Calls    []CallPiece
	Usage    Usage // totals so far; a field above zero replaces the last report
	Stop     Stop
	// Refusal is the provider's reason for [StopRefused], such as a category, if it gave one.
	Refusal string
	// Simulated marks text that no model wrote.
	Simulated bool
}

// Empty reports whether the chunk contains nothing of a reply.
func (c Chunk) Empty() bool {
	return c.Text == "" && c.Thinking == "" && len(c.Thought) == 0 && len(c.Calls) == 0 && c.Usage == Usage{} && c.Stop == ""
}

// A Stop says why a model stopped writing.
type Stop string

// The reasons to stop.
const (
	StopDone    Stop = "done"
	StopLength  Stop = "length"  // it ran into the output cap or the end of its window
	StopRefused Stop = "refused" // a refusal or a content filter
)

// Usage is what an attempt was billed.
type Usage struct {
	InputTokens  int
	OutputTokens int // thinking included
	// These are the parts of InputTokens that were read from the provider's prompt cache, and written to it.
	CachedInputTokens, CacheWriteTokens int
}

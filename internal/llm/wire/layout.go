package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"delibera/internal/llm"
)

// A Block is one part of a reply, in a protocol whose thinking must be sent back in its place among the
// text and the calls. T is the protocol's type for a block of thinking.
type Block[T any] struct {
	Kind     BlockKind `json:"kind"`
	Thinking *T        `json:"thinking,omitempty"`
	// ID and Phase are the server's labels for a block of text or a call.
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Call is set by [Blocks]. The text and the calls are stored in the message, and not in its thought.
	Call llm.ToolCall `json:"-"`
}

// A BlockKind says what a [Block] is.
type BlockKind string

// The kinds of block.
const (
	ThinkingBlock BlockKind = "thinking"
	TextBlock     BlockKind = "text"
	CallBlock     BlockKind = "call"
)

// Layout stores the order of a reply's blocks, and its thinking, under the name of the protocol. It is nil
// for a reply with no thinking.
func Layout[T any](protocol string, blocks []Block[T]) (llm.Thought, error) {
	if !slices.ContainsFunc(blocks, func(b Block[T]) bool { return b.Kind == ThinkingBlock }) {
		return nil, nil
	}
	return json.Marshal(map[string][]Block[T]{protocol: blocks})
}

// Blocks arranges a message as its [Layout] says, or else with its text before its calls. The text is
// one block, and none if it is blank.
func Blocks[T any](protocol string, m llm.Message) []Block[T] {
	var layouts map[string][]Block[T]
	if json.Unmarshal(m.Thought, &layouts) != nil {
		layouts = nil // there is no thought, or it is another protocol's
	}
	// A message may have more than its layout does, such as a call that was salvaged from its text.
	places := slices.Concat(layouts[protocol], []Block[T]{{Kind: TextBlock}}, slices.Repeat([]Block[T]{{Kind: CallBlock}}, len(m.Calls)))

	var blocks []Block[T]
	hasText, calls, end := strings.TrimSpace(m.Content()) != "", m.Calls, 0
	for _, b := range places {
		switch {
		case b.Kind == ThinkingBlock && b.Thinking != nil:
			blocks = append(blocks, b)
			continue
		case b.Kind == TextBlock && hasText:
			hasText = false
		case b.Kind == CallBlock && len(calls) > 0:
			b.Call, calls = calls[0], calls[1:]
		default:
			continue
		}
		blocks = append(blocks, b)
		end = len(blocks)
	}
	return blocks[:end] // servers refuse thinking that nothing follows
}

package anthropic

import (
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// A reader follows one reply. It passes each delta on as it comes, and takes the usage, the stop and the
// thinking from the message that the SDK accumulates.
type reader struct {
	keepThought bool
	message     sdk.Message
	// held is each block's text or thinking. The SDK copies a whole block to add one delta, which takes
	// quadratic time, so it is given a block's deltas as one.
	held map[heldKey]*strings.Builder
	// disordered says that the SDK refused an event, as it does when a compatible server misnumbers its
	// blocks. The deltas still make a reply, but its thinking cannot be sent back.
	disordered bool
}

type heldKey struct {
	index int64
	delta string // its type
}

func (r *reader) read(event *sdk.MessageStreamEventUnion) (llm.Chunk, error) {
	r.accumulate(event)
	switch event.Type {
	case "message_start":
		usage := r.usage()
		usage.OutputTokens = 0 // so far it is only a placeholder
		return llm.Chunk{Usage: usage}, nil
	case "content_block_start":
		if block := event.ContentBlock; block.Type == "tool_use" {
			return llm.Chunk{Calls: []llm.CallPiece{{Index: int(event.Index), ID: block.ID, Name: block.Name, Arguments: wholeInput(event)}}}, nil
		}
		return llm.Chunk{Text: event.ContentBlock.Text, Thinking: event.ContentBlock.Thinking}, nil
	case "content_block_delta":
		if event.Delta.Type == "input_json_delta" {
			return llm.Chunk{Calls: []llm.CallPiece{{Index: int(event.Index), Arguments: event.Delta.PartialJSON}}}, nil
		}
		return llm.Chunk{Text: event.Delta.Text, Thinking: event.Delta.Thinking}, nil
	case "message_delta":
		return r.finish()
	}
	return llm.Chunk{}, nil
}

func (r *reader) accumulate(event *sdk.MessageStreamEventUnion) {
	switch delta := &event.Delta; {
	case delta.Type == "text_delta", delta.Type == "thinking_delta":
		key := heldKey{event.Index, delta.Type}
		if r.held[key] == nil {
			r.held[key] = new(strings.Builder)
		}
		r.held[key].WriteString(delta.Text + delta.Thinking)
		return
	case event.Type == "content_block_stop", event.Type == "message_delta":
		for key, text := range r.held {
			whole := sdk.MessageStreamEventUnionDelta{Type: key.delta, Text: text.String(), Thinking: text.String()}
			r.add(&sdk.MessageStreamEventUnion{Type: "content_block_delta", Index: key.index, Delta: whole})
		}
		clear(r.held)
	}
	r.add(event)
}

func (r *reader) add(event *sdk.MessageStreamEventUnion) {
	if r.message.Accumulate(*event) != nil {
		r.disordered = true
	}
}

func (r *reader) finish() (llm.Chunk, error) {
	stop, err := wire.Stop(string(r.message.StopReason))
	details := r.message.StopDetails
	chunk := llm.Chunk{Stop: stop, Usage: r.usage(), Refusal: wire.Refusal(string(details.Category), details.Explanation)}
	if err == nil && r.keepThought && !r.disordered {
		chunk.Thought, err = r.thought()
	}
	return chunk, err
}

// usage adds up the input, which the API bills in three parts.
func (r *reader) usage() llm.Usage {
	u := &r.message.Usage
	return llm.Usage{
		InputTokens:       int(u.InputTokens + u.CacheCreationInputTokens + u.CacheReadInputTokens),
		OutputTokens:      int(u.OutputTokens),
		CachedInputTokens: int(u.CacheReadInputTokens),
		CacheWriteTokens:  int(u.CacheCreationInputTokens),
	}
}

func (r *reader) thought() (llm.Thought, error) {
	var layout []wire.Block[block]
	for _, b := range r.message.Content {
		switch b.Type {
		case "thinking":
			layout = append(layout, wire.Block[block]{Kind: wire.ThinkingBlock, Thinking: new(sdk.NewThinkingBlock(b.Signature, b.Thinking))})
		case "redacted_thinking":
			layout = append(layout, wire.Block[block]{Kind: wire.ThinkingBlock, Thinking: new(sdk.NewRedactedThinkingBlock(b.Data))})
		case "text":
			layout = append(layout, wire.Block[block]{Kind: wire.TextBlock})
		case "tool_use":
			layout = append(layout, wire.Block[block]{Kind: wire.CallBlock})
		}
	}
	return wire.Layout(protocol, layout)
}

// wholeInput is the arguments of a call from a server that does not stream them.
// The others open with an empty object.
func wholeInput(event *sdk.MessageStreamEventUnion) string {
	if input := gjson.Get(event.RawJSON(), "content_block.input"); len(input.Map()) > 0 {
		return input.Raw
	}
	return ""
}

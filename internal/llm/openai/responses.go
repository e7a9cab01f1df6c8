package openai

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// responsesProtocol names the thoughts of the Responses API.
const responsesProtocol = "responses"

// respond is the [wire.Exchange] of the Responses API.
func (p *Provider) respond(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		stream := p.responses.NewStreaming(ctx, responseParams(req, omit))
		defer stream.Close()
		reply := responseReader{prompt: req.Prompt, streamed: map[int64]bool{}}
		for stream.Next() {
			event := stream.Current()
			if chunk, err := reply.read(&event); !yield(chunk, err) || err != nil || chunk.Stop != "" {
				return
			}
		}
		err := stream.Err()
		if failed, ok := errors.AsType[*ssestream.StreamError](err); ok {
			err = cmp.Or(wire.Failure(string(failed.Event.Data)), err)
		}
		if err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

// A responseReader follows one response. The SDK accumulates only responses that come over a WebSocket,
// so this reads its typed events, and the finished items and response that they carry.
type responseReader struct {
	prompt   llm.Prompt
	streamed map[int64]bool // the calls whose arguments came in deltas
	layout   []wire.Block[reasoning]
	refusal  strings.Builder
}

func (r *responseReader) read(event *responses.ResponseStreamEventUnion) (llm.Chunk, error) {
	piece := llm.CallPiece{Index: int(event.OutputIndex)}
	switch item := &event.Item; event.Type {
	case "response.output_text.delta":
		return llm.Chunk{Text: event.Delta}, nil
	case "response.refusal.delta":
		r.refusal.WriteString(event.Delta)
		return llm.Chunk{Text: event.Delta}, nil
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		return llm.Chunk{Thinking: event.Delta}, nil
	case "response.function_call_arguments.delta":
		piece.Arguments, r.streamed[event.OutputIndex] = event.Delta, true
		return llm.Chunk{Calls: []llm.CallPiece{piece}}, nil
	case "response.output_item.added":
		switch item.Type {
		case "reasoning":
			// The model thinks in silence, and the usage comes last. This estimate says that the prompt
			// has been read, and has to be paid for even if the line drops.
			return llm.Chunk{Usage: llm.Usage{InputTokens: r.prompt.Tokens()}}, nil
		case "function_call":
			piece.ID, piece.Name = item.CallID, item.Name
			return llm.Chunk{Calls: []llm.CallPiece{piece}}, nil
		}
	case "response.output_item.done":
		r.keep(item)
		if item.Type == "function_call" && !r.streamed[event.OutputIndex] {
			piece.Arguments = item.Arguments.OfString
			return llm.Chunk{Calls: []llm.CallPiece{piece}}, nil
		}
	case "response.completed", "response.incomplete":
		return r.finish(&event.Response)
	case "response.failed":
		return llm.Chunk{}, cmp.Or(wire.Failure(event.Response.RawJSON()), errors.New("the response failed"))
	case "error":
		return llm.Chunk{}, wire.Failure(`{"error":` + event.RawJSON() + `}`)
	}
	return llm.Chunk{}, nil
}

// keep notes a finished item for the next turn of a tool loop.
func (r *responseReader) keep(item *responses.ResponseOutputItemUnion) {
	switch {
	case len(r.prompt.Tools) == 0:
	case item.Type == "message":
		r.layout = append(r.layout, wire.Block[reasoning]{Kind: wire.TextBlock, ID: item.ID, Phase: string(item.Phase)})
	case item.Type == "function_call":
		r.layout = append(r.layout, wire.Block[reasoning]{Kind: wire.CallBlock, ID: item.ID})
	// Nothing is stored on the server, so reasoning that is only an id cannot be sent back.
	case item.Type == "reasoning" && item.EncryptedContent != "":
		kept := &reasoning{ID: item.ID, EncryptedContent: sdk.String(item.EncryptedContent), Summary: []responses.ResponseReasoningItemSummaryParam{}}
		for _, part := range item.Summary {
			kept.Summary = append(kept.Summary, responses.ResponseReasoningItemSummaryParam{Text: part.Text})
		}
		r.layout = append(r.layout, wire.Block[reasoning]{Kind: wire.ThinkingBlock, Thinking: kept})
	}
}

func (r *responseReader) finish(response *responses.Response) (llm.Chunk, error) {
	u := &response.Usage
	chunk := llm.Chunk{Stop: llm.StopDone, Usage: llm.Usage{
		InputTokens:       int(u.InputTokens),
		OutputTokens:      wire.OutputTokens(u.InputTokens, u.OutputTokens, u.TotalTokens),
		CachedInputTokens: int(u.InputTokensDetails.CachedTokens),
		CacheWriteTokens:  int(u.InputTokensDetails.CacheWriteTokens),
	}}
	var err error
	if response.Status == responses.ResponseStatusIncomplete {
		chunk.Stop, err = wire.Stop(cmp.Or(response.IncompleteDetails.Reason, "incomplete"))
		if err != nil {
			return llm.Chunk{}, err
		}
	}
	if chunk.Stop == llm.StopRefused || r.refusal.Len() > 0 {
		category := filtered(gjson.Get(response.RawJSON(), "content_filters.#(blocked==true).content_filter_results"))
		chunk.Stop, chunk.Refusal = llm.StopRefused, wire.Refusal(category, r.refusal.String())
	}
	chunk.Thought, err = wire.Layout(responsesProtocol, r.layout)
	return chunk, err
}

package openai

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	return p.server.Stream(ctx, req, p.exchange)
}

func (p *Provider) exchange(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		resp, err := wire.Post(ctx, p.server, p.baseURL(req.Model)+"chat/completions", func() request { return p.request(req, omit) })
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		defer resp.Body.Close()
		events := ssestream.NewDecoder(resp)
		var reply reader
		for events.Next() {
			event := string(events.Event().Data)
			if strings.HasPrefix(event, "[DONE]") {
				return
			}
			if chunk, err := reply.read(event); !yield(chunk, err) || err != nil {
				return
			}
		}
		if err := events.Err(); err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

// A reader follows one reply. A refusal streams in a field of its own and then
// finishes with an ordinary "stop".
type reader struct{ refused bool }

// read picks out the few fields that matter. It runs for every token, and
// decoding into the SDK's type would be a busy worker's largest cost.
func (r *reader) read(event string) (llm.Chunk, error) {
	if !gjson.Valid(event) {
		return llm.Chunk{}, errors.New("an event is not valid JSON")
	}
	if err := wire.Failure(event); err != nil {
		return llm.Chunk{}, err
	}
	usage, choice := gjson.Get(event, "usage"), gjson.Get(event, "choices.0")
	delta := choice.Get("delta")
	refusal := delta.Get("refusal").String()
	chunk := llm.Chunk{
		Text:     delta.Get("content").String() + refusal,
		Thinking: cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str),
		Usage:    llm.Usage{InputTokens: int(usage.Get("prompt_tokens").Int()), OutputTokens: int(usage.Get("completion_tokens").Int())},
	}
	for _, call := range delta.Get("tool_calls").Array() {
		chunk.Calls = append(chunk.Calls, llm.CallPiece{
			Index:     int(call.Get("index").Int()),
			ID:        call.Get("id").Str,
			Name:      call.Get("function.name").Str,
			Arguments: call.Get("function.arguments").String(), // a few servers send an object
			Signature: call.Get("extra_content.google.thought_signature").Str,
		})
	}
	r.refused = r.refused || refusal != ""

	var err error
	chunk.Stop, err = wire.Stop(choice.Get("finish_reason").String())
	if chunk.Stop != "" && r.refused {
		chunk.Stop = llm.StopRefused
	}
	return chunk, err
}

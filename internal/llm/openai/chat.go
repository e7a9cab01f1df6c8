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

// chat is the [wire.Exchange] of Chat Completions.
func (p *Provider) chat(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		resp, err := wire.Post(ctx, p.server, p.baseURL(req.Model)+"chat/completions", func() request { return p.request(req, omit) })
		if err != nil {
			yield(llm.Chunk{}, err)
			return
		}
		defer resp.Body.Close()
		events := ssestream.NewDecoder(resp)
		reply := chatReader{keepThought: len(req.Tools) > 0}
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

// A chatReader follows one chat completion.
type chatReader struct {
	keepThought bool
	thought     thoughtBuilder
	// refusal streams in a field of its own, and then finishes with an ordinary "stop".
	refusal strings.Builder
}

// read picks out the few fields that matter. It runs for every token, and
// decoding into the SDK's type would be a busy worker's largest cost.
func (r *chatReader) read(event string) (llm.Chunk, error) {
	if !gjson.Valid(event) {
		return llm.Chunk{}, errors.New("an event is not valid JSON")
	}
	if err := wire.Failure(event); err != nil {
		return llm.Chunk{}, err
	}
	choice := gjson.Get(event, "choices.0")
	delta := choice.Get("delta")
	text, thinking := content(delta.Get("content"))
	refusal := delta.Get("refusal").String()
	r.refusal.WriteString(refusal)
	chunk := llm.Chunk{
		Text:     text + refusal,
		Thinking: cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str, thinking),
		Usage:    chatUsage(gjson.Get(event, "usage")),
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
	if r.keepThought {
		r.thought.add(delta)
	}

	var err error
	chunk.Stop, err = wire.Stop(choice.Get("finish_reason").String())
	if chunk.Stop == "" {
		return chunk, err
	}
	if chunk.Stop == llm.StopRefused || r.refusal.Len() > 0 {
		chunk.Stop, chunk.Refusal = llm.StopRefused, wire.Refusal(filterCategory(choice), r.refusal.String())
	}
	chunk.Thought, err = r.thought.build()
	return chunk, err
}

// content reads a string, or the list of typed blocks that Mistral and Databricks send.
func content(value gjson.Result) (text, thinking string) {
	if !value.IsArray() {
		return value.String(), ""
	}
	var texts, thoughts strings.Builder
	for _, block := range value.Array() {
		switch block.Get("type").Str {
		case "text":
			texts.WriteString(block.Get("text").Str)
		case "thinking", "reasoning":
			// Array makes a list of one from a string.
			for _, part := range append(block.Get("thinking").Array(), block.Get("summary").Array()...) {
				thoughts.WriteString(cmp.Or(part.Str, part.Get("text").Str))
			}
		}
	}
	return texts.String(), thoughts.String()
}

func chatUsage(usage gjson.Result) llm.Usage {
	if !usage.IsObject() {
		return llm.Usage{}
	}
	count := func(path string) int64 { return usage.Get(path).Int() }
	input := count("prompt_tokens")
	return llm.Usage{
		InputTokens:  int(input),
		OutputTokens: wire.OutputTokens(input, count("completion_tokens"), count("total_tokens")),
		// After OpenAI's names come those of DeepSeek, Moonshot and LiteLLM.
		CachedInputTokens: int(cmp.Or(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"), count("cached_tokens"))),
		CacheWriteTokens:  int(cmp.Or(count("prompt_tokens_details.cache_write_tokens"), count("cache_creation_input_tokens"))),
	}
}

// filterCategory is why a content filter stopped a choice, as Azure, Gemini or OpenRouter says it.
func filterCategory(choice gjson.Result) string {
	_, appended, _ := strings.Cut(choice.Get("finish_reason").Str, ":")
	return cmp.Or(filtered(choice.Get("content_filter_results")), strings.TrimSpace(appended), choice.Get("native_finish_reason").Str)
}

// filtered lists the categories that Azure's filter blocked.
func filtered(results gjson.Result) string {
	var names []string
	for name, result := range results.ForEach {
		if result.Get("filtered").Bool() {
			names = append(names, name.Str)
		}
	}
	return strings.Join(names, ", ")
}

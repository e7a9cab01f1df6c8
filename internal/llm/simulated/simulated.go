// Package simulated is a provider with no model behind it, for trying the
// product. Its replies have the shape and pace of real ones, repeat pieces of
// the prompt, and say that they judge nothing. Of this module it imports only
// llm.
package simulated

import (
	"context"
	"iter"
	"strings"
	"time"

	"delibera/internal/llm"
)

// A reply takes a random time between these two, so that seats finish one after another.
const (
	quickest = 600 * time.Millisecond
	slowest  = 1400 * time.Millisecond
)

// A Provider makes up replies. The same request always gets the same one.
type Provider struct{}

// New returns a provider that needs no server, key or model.
func New() *Provider { return &Provider{} }

// Check accepts every model name, since none is used.
func (*Provider) Check(ctx context.Context, _ string) error { return ctx.Err() }

// Stream yields the reply a word at a time. As with a real model, a reply that
// outgrows the request's output cap is cut off.
func (*Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		w := newWriter(req)
		var text string
		var call llm.CallPiece
		if len(req.Tools) > 0 {
			text, call = stage{w, req.Prompt}.turn()
		} else {
			text = w.reply(req.Schema)
		}
		words := strings.SplitAfter(text+call.Arguments, " ")
		pause := (quickest + time.Duration(w.rand.Int64N(int64(slowest-quickest)))) / time.Duration(len(words))

		stop, written := llm.StopDone, 0
		for _, word := range words {
			if req.MaxOutputTokens > 0 && tokens(written+len(word)) > req.MaxOutputTokens {
				stop = llm.StopLength
				break
			}
			if err := sleep(ctx, pause); err != nil {
				yield(llm.Chunk{Simulated: true}, err)
				return
			}
			chunk := llm.Chunk{Text: word, Simulated: true}
			if call.Arguments != "" {
				chunk.Text, chunk.Calls = "", []llm.CallPiece{{Name: call.Name, Arguments: word}}
				call.Name = "" // only the first piece has it
			}
			if !yield(chunk, nil) {
				return
			}
			written += len(word)
		}
		usage := llm.Usage{InputTokens: tokens(promptBytes(req.Prompt)), OutputTokens: tokens(written)}
		yield(llm.Chunk{Usage: usage, Stop: stop, Simulated: true}, nil)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func promptBytes(prompt llm.Prompt) int {
	n := len(prompt.System)
	for _, message := range prompt.Messages {
		n += len(message.Content())
		for _, call := range message.Calls {
			n += len(call.Arguments)
		}
	}
	return n
}

// tokens follows the rule of thumb for English: four bytes each.
func tokens(bytes int) int { return (bytes + 3) / 4 }

package wire

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"delibera/internal/llm"
)

// An Exchange sends one request, leaving out the parameters in omit, and yields
// its reply. Its errors are raw: those of the SDK, or from [Failure].
type Exchange func(ctx context.Context, req llm.Request, omit Param) iter.Seq2[llm.Chunk, error]

// Stream implements [llm.Provider] on a vendor's exchange. It repeats a request
// only to leave out a refused parameter, which costs nothing.
func (s *Server) Stream(ctx context.Context, req llm.Request, exchange Exchange) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		omit, learned := s.refusedBy(req.Model), Param(0)
		if len(req.Schema.JSON) == 0 {
			omit |= Schema
		}
		if len(req.Tools) == 0 {
			omit |= Tools
		}
		for {
			seen, err := s.relay(ctx, req, omit, exchange, yield)
			if seen.started {
				// The request has worked, which proves that the omitted parameters caused the refusal.
				s.remember(req.Model, learned)
			} else if p, lasting := s.refusedParam(err, req, omit); p != 0 {
				omit |= p
				if lasting {
					learned |= p
				}
				continue
			}
			// A connection that drops after the finish marker loses only the token counts, so it is no
			// error.
			if _, reported := errors.AsType[*failure](err); err != nil && (reported || !seen.stopped) {
				yield(llm.Chunk{}, s.Explain(ctx, req.Model, err))
			}
			return
		}
	}
}

// progress is how far a reply got.
type progress struct{ started, stopped bool }

func (s *Server) relay(
	ctx context.Context, req llm.Request, omit Param, exchange Exchange, yield func(llm.Chunk, error) bool,
) (progress, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if omit.Has(Schema) {
		req = WithoutSchema(req)
	}
	if omit.Has(Tools) {
		req = withoutTools(req)
	}
	var seen progress
	for chunk, err := range exchange(ctx, req, omit) {
		if err != nil {
			return seen, err
		}
		if chunk.Empty() {
			continue
		}
		if !seen.started {
			err = s.checkOllamaWindow(ctx, req)
		}
		seen.started = true
		if err != nil || !yield(chunk, nil) {
			cancel() // before the exchange closes the body, or it would wait for the rest
			return seen, err
		}
		seen.stopped = seen.stopped || chunk.Stop != ""
	}
	return seen, nil
}

// Stop reads any vendor's reason for ending a reply. One that it does not know
// is an error, because it may mean that the text is incomplete.
func Stop(reason string) (llm.Stop, error) {
	// Gemini appends the category: "content_filter: RECITATION".
	name, _, _ := strings.Cut(strings.ToLower(reason), ":")
	switch name {
	case "":
		return "", nil
	case "stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "tool_use":
		return llm.StopDone, nil
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		return llm.StopLength, nil
	case "content_filter", "refusal":
		return llm.StopRefused, nil
	}
	return "", &failure{message: fmt.Sprintf("the model stopped early, giving the reason %q", reason)}
}

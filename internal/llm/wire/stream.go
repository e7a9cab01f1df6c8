package wire

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"delibera/internal/llm"
)

// An Exchange sends one request, leaving out the parameters in omit, and yields
// its reply. Its errors are raw: those of the SDK, or from [Failure].
type Exchange func(ctx context.Context, req llm.Request, omit Param) iter.Seq2[llm.Chunk, error]

// Stream implements [llm.Provider] on a vendor's exchange, which never sends the parameters in omit. It
// repeats a request only to leave out a refused parameter or to lower a refused cap, which costs nothing.
func (s *Server) Stream(ctx context.Context, req llm.Request, exchange Exchange, omit Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		n := s.negotiate(req, omit)
		for {
			seen, err := s.relay(ctx, without(n.req, n.omit), n.omit, exchange, yield)
			f, reported := errors.AsType[*failure](err)
			ranOut := reported && f.says(ranOutWords)
			if seen.started || ranOut {
				// The request has worked, which proves that what was changed caused the refusals.
				s.remember(req, n.learned)
			} else if reported && n.concede(f) {
				continue
			}
			switch {
			case ranOut:
				yield(llm.Chunk{Stop: llm.StopLength, Usage: llm.Usage{OutputTokens: n.req.MaxOutputTokens}}, nil)
			// A connection that drops after the finish marker loses only the token counts, so it is no error.
			case err != nil && (reported || !seen.stopped):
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
		if chunk.Refusal != "" {
			chunk.Refusal = s.quote(chunk.Refusal)
		}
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
	// Gemini appends a category: "content_filter: RECITATION".
	name, _, _ := strings.Cut(strings.ToLower(reason), ":")
	switch name {
	case "":
		return "", nil
	case "stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "tool_use":
		return llm.StopDone, nil
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return llm.StopLength, nil
	case "content_filter", "refusal":
		return llm.StopRefused, nil
	}
	return "", &failure{message: fmt.Sprintf("the model stopped early, giving the reason %q", reason)}
}

// Refusal joins the reasons that a server gave for a refusal, leaving out the empty ones.
func Refusal(reasons ...string) string {
	return strings.Join(slices.DeleteFunc(reasons, func(r string) bool { return strings.TrimSpace(r) == "" }), ": ")
}

// OutputTokens is the count that is billed. Gemini and xAI leave thinking out of the output, and count it
// only in the total.
func OutputTokens(input, output, total int64) int {
	if input > 0 {
		output = max(output, total-input)
	}
	return int(output)
}

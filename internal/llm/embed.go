package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// A batch is small enough for most servers, and for a CPU to finish in time.
	batchTexts  = 32
	batchTokens = 64_000
	// batchTime is long because the server may first have to load the model.
	batchTime = 2 * time.Minute

	// A request is waiting for the vectors, so a failing batch is given up quickly.
	embedTries    = 4
	embedPatience = 10 * time.Second
)

// An Embedder is a server of embedding models. It makes a single request for
// each call: batches and retries belong to [Embeddings].
type Embedder interface {
	// Embed returns the vectors in the order of the texts, and refuses a text
	// that the model would cut. Its error is an [*Error] unless ctx is done,
	// and quotes no text.
	Embed(ctx context.Context, model string, texts []string) ([][]float32, error)
}

// Embeddings turns texts into vectors with one model.
type Embeddings struct {
	server Embedder
	model  string
	// size is the most texts in a batch. It falls when the server refuses that many.
	size atomic.Int64
}

// NewEmbeddings returns the embeddings of a model. It does not dial the server.
func NewEmbeddings(server Embedder, model string) *Embeddings {
	e := &Embeddings{server: server, model: model}
	e.size.Store(batchTexts)
	return e
}

// Model names the model.
func (e *Embeddings) Model() string { return e.model }

// Embed returns a vector for each of any number of texts, all of one dimension.
// Its error is an [*Error] unless ctx is done.
func (e *Embeddings) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return nil, &Error{Fault: Rejected, Message: "a blank text has no embedding"}
	}
	vectors := make([][]float32, 0, len(texts))
	known := e.size.Load()
	size := int(known)
	for len(vectors) < len(texts) {
		batch := firstBatch(texts[len(vectors):], size)
		got, err := e.embedBatch(ctx, batch)
		if len(batch) > 1 && mayBeTooMany(err) {
			size = (len(batch) + 1) / 2
			continue
		}
		if err != nil {
			return nil, err
		}
		if len(got) != len(batch) {
			return nil, e.invalid("%d vectors for %d texts", len(got), len(batch))
		}
		vectors = append(vectors, got...)
		for _, vector := range got {
			if !slices.ContainsFunc(vector, func(x float32) bool { return x != 0 }) {
				return nil, e.invalid("an empty vector")
			}
			if len(vector) != len(vectors[0]) {
				return nil, e.invalid("vectors of both %d and %d dimensions", len(vectors[0]), len(vector))
			}
		}
	}
	// Every text has now been taken, so it was their number that was refused, and not one of them.
	e.size.CompareAndSwap(known, int64(size))
	return vectors, nil
}

// mayBeTooMany reports a refusal that a smaller batch might avoid. No two servers word that limit alike.
func mayBeTooMany(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && (fault.Fault == Rejected || fault.Fault == Overflow) && slices.Contains([]int{
		http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusTooManyRequests,
	}, fault.Status)
}

func (e *Embeddings) invalid(format string, args ...any) error {
	return &Error{Fault: Invalid, Message: e.model + " returned " + fmt.Sprintf(format, args...)}
}

// firstBatch returns the texts for one request. It takes at least one, however long that is.
func firstBatch(texts []string, size int) []string {
	tokens := 0
	for i, text := range texts {
		if tokens += Tokens(text); i == size || i > 0 && tokens > batchTokens {
			return texts[:i]
		}
	}
	return texts
}

func (e *Embeddings) embedBatch(ctx context.Context, batch []string) ([][]float32, error) {
	var waited time.Duration
	for tries := 1; ; tries++ {
		vectors, err := e.attempt(ctx, batch)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Fault != Unavailable && fault.Fault != Broken || tries == embedTries {
			return vectors, err
		}
		delay := backoff(tries) + fault.RetryAfter
		if waited += delay; waited > embedPatience {
			return nil, err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (e *Embeddings) attempt(ctx context.Context, batch []string) ([][]float32, error) {
	timed, cancel := context.WithTimeout(ctx, batchTime)
	defer cancel()
	vectors, err := e.server.Embed(timed, e.model, batch)
	switch {
	case err == nil:
		return vectors, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case timed.Err() != nil:
		return nil, &Error{Fault: TimedOut, Message: fmt.Sprintf("%s gave no vectors within %s", e.model, batchTime)}
	}
	return nil, err
}

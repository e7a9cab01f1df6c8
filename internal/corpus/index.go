package corpus

import (
	"context"
	"fmt"
)

// A Version names one upload of one document: it is a UUID, and its chunks
// never change. A version is written whole before the catalog lists it, and a
// search sees only those listed. That makes indexing all or nothing on any store.
type Version string

// A Record is a chunk as an index stores it.
type Record struct {
	Chunk
	// Vector has length 1. It is nil in a corpus that is searched by keyword.
	Vector []float32
}

// A Query asks an index for the best chunks among some versions.
type Query struct {
	Corpus ID
	// Live are the versions to search.
	Live []Version
	Text string
	// Vector is nil for a search by keyword.
	Vector []float32
	Limit  int
}

// A Match is a chunk that an index found.
type Match struct {
	Version Version
	Chunk
	Score     float64
	MatchedBy Method
}

// An Index stores chunks and their vectors. Every method is safe to repeat, and a temporary error wraps
// [ErrUnavailable].
type Index interface {
	// Put stores all the records of a version.
	Put(ctx context.Context, corpus ID, version Version, records []Record) error
	// Delete removes a version. One that is not there is no error.
	Delete(ctx context.Context, corpus ID, version Version) error
	// Drop removes all that a corpus has.
	Drop(ctx context.Context, corpus ID) error
	// Search returns the best matches first.
	Search(ctx context.Context, q Query) ([]Match, error)
}

// IndexError adds the store and what failed to an index's error, and wraps a temporary one in
// [ErrUnavailable]. Nil stays nil.
func IndexError(ctx context.Context, store, what string, err error, temporary func(error) bool) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %s: %w", store, what, ctx.Err())
	case temporary(err):
		return fmt.Errorf("%s is %w: %s: %w", store, ErrUnavailable, what, err)
	default:
		return fmt.Errorf("%s: %s: %w", store, what, err)
	}
}

// A Bounded index limits the number of chunks in each corpus.
type Bounded interface {
	MaxChunks() int
}

// An Embedder turns texts into vectors with one model.
type Embedder interface {
	// Model returns the name of the model.
	Model() string
	// Embed returns a vector for each of any number of texts, and never truncates a text. Its errors are
	// those of package llm.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

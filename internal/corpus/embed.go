package corpus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"delibera/internal/llm"
)

// Prefixes are put before a text to tell an embedding model its task.
type Prefixes struct{ Document, Query string }

// prefixes returns those for a corpus's next document. A corpus keeps the ones that it started with,
// since vectors made with and without them do not compare well.
func (l *Library) prefixes(c Corpus) Prefixes {
	if c.DocumentCount == 0 && l.embedder != nil && strings.Contains(strings.ToLower(l.embedder.Model()), "nomic-embed-text") {
		return Prefixes{Document: "search_document: ", Query: "search_query: "}
	}
	return c.Prefixes
}

// records embeds the chunks, unless the corpus is searched by keyword. A corpus that was filled without
// a model gets no vectors until it is emptied, because passages without vectors would rank below any
// that had them.
func (l *Library) records(ctx context.Context, c Corpus, chunks []Chunk) ([]Record, error) {
	records, texts := make([]Record, len(chunks)), make([]string, len(chunks))
	for i, chunk := range chunks {
		records[i].Chunk, texts[i] = chunk, c.Prefixes.Document+chunk.Searchable()
	}
	if l.embedder == nil || c.DocumentCount > 0 && c.EmbeddingModel == "" {
		return records, nil
	}
	vectors, err := l.embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	for i, vector := range vectors {
		records[i].Vector = vector
	}
	return records, sameDimension(c, vectors[0])
}

func (l *Library) embedQuery(ctx context.Context, query string) ([]float32, error) {
	vectors, err := l.embed(ctx, []string{query})
	if fault, ok := errors.AsType[*llm.Error](err); ok && fault.Fault == llm.Overflow {
		return nil, fmt.Errorf("%w: the query is too long for %q, so shorten it: %w", ErrInvalid, l.embedder.Model(), fault)
	}
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// embed returns a vector of length 1 for each text, all of one dimension.
func (l *Library) embed(ctx context.Context, texts []string) ([][]float32, error) {
	model := l.embedder.Model()
	vectors, err := l.embedder.Embed(ctx, texts)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && isTemporary(err):
		return nil, fmt.Errorf("%w: embedding model %q: %w", ErrUnavailable, model, err)
	case err != nil:
		return nil, fmt.Errorf("%w with %q: %w", ErrEmbedding, model, err)
	case len(vectors) != len(texts):
		return nil, fmt.Errorf("%w: %q gave %d vectors for %d texts", ErrEmbedding, model, len(vectors), len(texts))
	}
	for i, vector := range vectors {
		if len(vector) != len(vectors[0]) {
			return nil, fmt.Errorf("%w: %q gave vectors of both %d and %d dimensions", ErrEmbedding, model, len(vectors[0]), len(vector))
		}
		if !normalize(vector) {
			return nil, fmt.Errorf("%w: %q gave a vector that is zero or not a number, for text %d", ErrEmbedding, model, i+1)
		}
	}
	return vectors, nil
}

func isTemporary(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	return ok && (e.Fault == llm.Unavailable || e.Fault == llm.Broken || e.Fault == llm.TimedOut)
}

// normalize scales a vector to length 1. It reports false for one that is zero or not finite.
func normalize(vector []float32) bool {
	var sum float64
	for _, x := range vector {
		sum += float64(x) * float64(x)
	}
	length := math.Sqrt(sum)
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return false
	}
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return true
}

// sameDimension detects a different model that is served under the name of the corpus's model.
func sameDimension(c Corpus, vector []float32) error {
	if c.Dimension == 0 || c.Dimension == len(vector) {
		return nil
	}
	return fmt.Errorf("%w: corpus %q has vectors of %d dimensions, and %q now gives %d: "+
		"serve the earlier model under that name, or add the documents to a new corpus",
		ErrConflict, c.Name, c.Dimension, c.EmbeddingModel, len(vector))
}

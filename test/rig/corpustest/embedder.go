package corpustest

import (
	"cmp"
	"context"
	"hash/crc32"
	"time"

	"delibera/internal/corpus"
)

// An Embedder gives texts that share words vectors that are close. Its zero
// value is ready to use.
type Embedder struct {
	// Name is "bag-of-words" unless set.
	Name string
	// Dimension is 256 unless set.
	Dimension int
}

// Model implements [corpus.Embedder].
func (e Embedder) Model() string { return cmp.Or(e.Name, "bag-of-words") }

// Embed implements [corpus.Embedder]. Like many real servers, it takes time and returns vectors that are
// not normalised.
func (e Embedder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	select {
	case <-time.After(2 * time.Millisecond):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vector := make([]float32, cmp.Or(e.Dimension, 256))
		vector[0] = 0.01 // so that a text with no words has no zero vector
		for term := range corpus.Terms(text) {
			vector[int(crc32.ChecksumIEEE([]byte(term))>>1)%len(vector)]++
		}
		vectors[i] = vector
	}
	return vectors, nil
}

package llm_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/internal/llm"
)

var _ corpus.Embedder = (*llm.Embeddings)(nil)

type embedFunc func(ctx context.Context, texts []string) ([][]float32, error)

func (f embedFunc) Embed(ctx context.Context, _ string, texts []string) ([][]float32, error) {
	return f(ctx, texts)
}

func TestEmbeddingIsRetriedForSecondsAndOnlyWhenThatMayHelp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault       llm.Error
		calls       int
		least, most time.Duration
	}{
		"down":          {llm.Error{Fault: llm.Unavailable}, 4, time.Second, 4 * time.Second},
		"broken":        {llm.Error{Fault: llm.Broken}, 4, time.Second, 4 * time.Second},
		"a short wait":  {llm.Error{Fault: llm.Unavailable, RetryAfter: 6 * time.Second}, 2, 6 * time.Second, 7 * time.Second},
		"a long wait":   {llm.Error{Fault: llm.Unavailable, RetryAfter: time.Minute}, 1, 0, 0},
		"refused":       {llm.Error{Fault: llm.Rejected}, 1, 0, 0},
		"a bad key":     {llm.Error{Fault: llm.Denied}, 1, 0, 0},
		"text too long": {llm.Error{Fault: llm.Overflow}, 1, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls, start := 0, time.Now()
			_, err := llm.NewEmbeddings(embedFunc(func(context.Context, []string) ([][]float32, error) {
				calls++
				return nil, &c.fault
			}), "m").Embed(t.Context(), []string{"a"})
			require.ErrorIs(t, err, &c.fault, name)
			assert.Equal(t, c.calls, calls, name)
			assert.WithinRange(t, time.Now(), start.Add(c.least), start.Add(c.most), name)
		})
	}
}

func TestEmbeddingEndsAtItsTimeOutOrItsCallers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		silent := llm.NewEmbeddings(embedFunc(func(ctx context.Context, _ []string) ([][]float32, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}), "m")
		_, err := silent.Embed(t.Context(), []string{"a"})
		require.EqualError(t, err, "m gave no vectors within 2m0s")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = silent.Embed(ctx, []string{"a"})
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestVectorsThatDoNotMatchTheTextsAreRefused(t *testing.T) {
	t.Parallel()
	for want, vectors := range map[string][][]float32{
		"1 vectors for 2 texts":   {{1}},
		"both 1 and 2 dimensions": {{1}, {1, 2}},
		"an empty vector":         {{1}, {0}},
	} {
		_, err := llm.NewEmbeddings(embedFunc(func(context.Context, []string) ([][]float32, error) {
			return vectors, nil
		}), "m").Embed(t.Context(), []string{"a", "b"})
		require.ErrorContains(t, err, want)
	}
}

func TestLongTextsGoWholeInSmallerBatches(t *testing.T) {
	t.Parallel()
	texts := slices.Repeat([]string{strings.Repeat("字", 30_000)}, 5)
	var batches [][]string
	_, err := llm.NewEmbeddings(embedFunc(func(_ context.Context, batch []string) ([][]float32, error) {
		batches = append(batches, batch)
		return slices.Repeat([][]float32{{1}}, len(batch)), nil
	}), "m").Embed(t.Context(), texts)
	require.NoError(t, err)
	assert.Equal(t, [][]string{texts[:2], texts[2:4], texts[4:]}, batches)
}

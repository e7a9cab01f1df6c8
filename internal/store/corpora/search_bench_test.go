package corpora

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/corpus"
	"delibera/test/rig/storetest"
)

const benchChunks, benchDimension = 20_000, 768

// noise embeds at once, so that the time measured is the search's own.
type noise struct{ *rand.Rand }

func (noise) Model() string { return "noise" }

func (n noise) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = n.floats(benchDimension)
	}
	return vectors, nil
}

func (n noise) floats(count int) []float32 {
	all := make([]float32, count)
	for i := range all {
		all[i] = n.Float32() - 0.5
	}
	return all
}

// prose has words of letters, a few of them common and most rare.
func (n noise) prose(words int) string {
	var text strings.Builder
	zipf := rand.NewZipf(n.Rand, 1.1, 2, 30_000)
	for range words {
		for word := zipf.Uint64()*7919 + 500_000; word > 0; word /= 26 {
			text.WriteByte(byte('a' + word%26))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// BenchmarkSearch times Library.Search on real Redis, with queries of 10 words
// and chunks of 150. In turn with it runs a bare scan of as many vectors with
// the same dot product, and x-scan is the ratio of the two.
func BenchmarkSearch(b *testing.B) {
	for _, documents := range []int{200, benchChunks} {
		b.Run(fmt.Sprintf("documents=%d", documents), func(b *testing.B) {
			ctx, n, server := b.Context(), noise{rand.New(rand.NewPCG(1, 2))}, storetest.Redis(b)
			db := open(b, server.URL)
			library := corpus.NewLibrary(NewCatalog(db), NewIndex(db, 1<<30), "redis", n, zap.NewNop())
			c, err := library.Create(ctx, "t", "bench", "")
			require.NoError(b, err)
			for range documents {
				chunks := make([]corpus.Chunk, benchChunks/documents)
				for i := range chunks {
					chunks[i].Text = n.prose(150)
				}
				_, err := library.Add(ctx, "t", c.ID, corpus.Upload{Chunks: chunks})
				require.NoError(b, err)
			}
			timeSearch := func() time.Duration {
				query, start := n.prose(10), time.Now()
				hits, err := library.Search(ctx, "t", c.ID, query, 5)
				require.NoError(b, err)
				require.Len(b, hits, 5)
				return time.Since(start)
			}
			empty := heapMB()
			first := timeSearch()
			held := heapMB() - empty

			vectors, query := n.floats(benchChunks*benchDimension), n.floats(benchDimension)
			var searching, scanning time.Duration
			for b.Loop() {
				searching += timeSearch()
				start, best := time.Now(), float32(0)
				for vector := range slices.Chunk(vectors, benchDimension) {
					best = max(best, dot(query, vector))
				}
				scanning += time.Since(start)
				require.Positive(b, best)
			}
			b.ReportMetric(float64(searching)/float64(b.N), "ns/op")
			b.ReportMetric(float64(searching)/float64(scanning), "x-scan")
			b.ReportMetric(first.Seconds(), "s-first-search")
			b.ReportMetric(held, "MB-heap")
			var redisBytes float64
			_, err = fmt.Sscan(server.Client.InfoMap(ctx, "memory").Item("Memory", "used_memory"), &redisBytes)
			require.NoError(b, err)
			b.ReportMetric(redisBytes/1e6, "MB-redis")
		})
	}
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/bench/live"
	"delibera/bench/measure"
	"delibera/internal/corpus"
	"delibera/internal/server/api"
	"delibera/internal/store"
	"delibera/internal/store/corpora"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

const (
	containerMiB = 1024
	// largeDiff makes a body of about 8 MB once it is escaped as JSON.
	largeDiff = 7_500_000
)

// startLimited starts a site whose processes have the Go memory limit that they would take from a
// container's. Nothing kills one that exceeds it, so that the peak shows.
func startLimited(b *testing.B, workers int, settings testenv.Env) *live.Site {
	b.Helper()
	limit := testenv.Env{"GOMEMLIMIT": strconv.Itoa(containerMiB << 20 / 10 * 9)}
	// The quote makes the worker index the input.
	script := llmtest.LeanScript{Wait: 200 * time.Millisecond, AnswerBytes: 2 << 10, Pieces: 1, Quote: "totals[8] = add(totals[7]"}
	return live.Start(b, binaries(b), script, workers, limit.With(settings))
}

func addPeak(b *testing.B, name string, node live.Node) {
	b.Helper()
	peak, err := node.HighWater()
	require.NoError(b, err)
	table.Add("Peak memory, "+name, measure.Series{peak / (1 << 20)}, " MiB", measure.AtMost(containerMiB))
}

// together runs n calls at once.
func together(b *testing.B, n int, call func(i int) error) {
	b.Helper()
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return call(i) })
	}
	require.NoError(b, group.Wait())
}

// BenchmarkMemoryOfReviews gives one worker as many of the largest reviews as it has slots.
func BenchmarkMemoryOfReviews(b *testing.B) {
	site := startLimited(b, 1, nil)
	body, began := live.Review("Should we merge it?", largeDiff, 1, api.Options{}), time.Now()
	together(b, 16, func(i int) error {
		id, err := site.With("Idempotency-Key", strconv.Itoa(i)).Create(b.Context(), body)
		if err != nil {
			return err
		}
		return site.Await(b.Context(), id, "rounds", api.EventCompleted)
	})
	addPeak(b, "a worker with 16 reviews of 8 MB", site.Workers[0])
	table.Note("until all are done", measure.Series{time.Since(began).Seconds()}, " s")
}

// BenchmarkMemoryOfPosts sends one API node the largest bodies, and repeats those that it refuses.
func BenchmarkMemoryOfPosts(b *testing.B) {
	site := startLimited(b, 0, nil)
	body, began := live.Review("Should we merge it?", largeDiff, 1, api.Options{}), time.Now()
	together(b, 32, func(i int) error {
		_, err := site.With("Idempotency-Key", strconv.Itoa(i)).Create(b.Context(), body)
		return err
	})
	addPeak(b, "an API node with 32 posts of 8 MB at once", site.API)
	table.Note("until all are accepted", measure.Series{time.Since(began).Seconds()}, " s")
	table.Note("refused and sent again", measure.Series{float64(site.Repeats())}, "")
}

// BenchmarkMemoryOfCorpora has one API node search three corpora of the largest size, all at once.
func BenchmarkMemoryOfCorpora(b *testing.B) {
	embeddings := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		vector, _ := json.Marshal(randomVector()) // finite numbers always encode
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"data":[{"index":0,"embedding":%s}]}`, vector)
	}))
	b.Cleanup(embeddings.Close)
	site := startLimited(b, 0, testenv.Env{"DELIBERA_PROVIDER_URL": embeddings.URL + "/v1", "DELIBERA_EMBEDDING_MODEL": randomEmbedder{}.Model()})
	db, err := store.Open(site.Redis.URL, "delibera:")
	require.NoError(b, err)
	defer db.Close()
	library := corpus.NewLibrary(corpora.NewCatalog(db), corpora.NewIndex(db, 0), "redis", randomEmbedder{}, zap.NewNop())
	ids := []corpus.ID{fillCorpus(b, library, "a"), fillCorpus(b, library, "b"), fillCorpus(b, library, "c")}

	var took measure.Series
	for range 3 {
		began := time.Now()
		together(b, len(ids), func(i int) error {
			_, err := site.Call(b.Context(), http.MethodPost, "/corpora/"+string(ids[i])+"/search", fmt.Sprintf(`{"query": %q}`, randomProse(10)))
			return err
		})
		took = append(took, time.Since(began).Seconds())
	}
	addPeak(b, "an API node with three corpora of 50,000 chunks", site.API)
	table.Note("a search of all three", took, " s")
}

func fillCorpus(b *testing.B, library *corpus.Library, name string) corpus.ID {
	b.Helper()
	const documents = 100
	c, err := library.Create(b.Context(), "default", name, "")
	require.NoError(b, err)
	for range documents {
		chunks := make([]corpus.Chunk, corpora.MaxChunks/documents)
		for i := range chunks {
			chunks[i].Text = randomProse(150)
		}
		_, err := library.Add(b.Context(), "default", c.ID, corpus.Upload{Chunks: chunks})
		require.NoError(b, err)
	}
	return c.ID
}

type randomEmbedder struct{}

func (randomEmbedder) Model() string { return "random" }

func (randomEmbedder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = randomVector()
	}
	return vectors, nil
}

func randomVector() []float32 {
	vector := make([]float32, 768)
	for i := range vector {
		vector[i] = rand.Float32() - 0.5
	}
	return vector
}

// randomProse has words of five letters, a few of them common and most rare.
func randomProse(words int) string {
	var text strings.Builder
	for range words {
		for word := rand.N(1+rand.N(1+rand.N(1000)))*7919 + 500_000; word > 0; word /= 26 {
			text.WriteByte(byte('a' + word%26))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

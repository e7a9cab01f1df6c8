package corpus_test

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zaptest"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/internal/store/corpora"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/storetest"
)

const tenant run.Tenant = "acme"

// A fixture is a library on a Redis of its own, with one corpus.
type fixture struct {
	*corpus.Library
	t     *testing.T
	db    *store.DB
	index *hookedIndex
	id    corpus.ID
}

// A hookedIndex lets a test act between the steps of a change or a search.
// Each hook runs once.
type hookedIndex struct {
	corpus.Index
	limit                             int
	beforePut, afterPut, beforeSearch func() error
	beforeDelete                      func() error
}

func fire(hook *func() error) error {
	if *hook == nil {
		return nil
	}
	once := *hook
	*hook = nil
	return once()
}

func (h *hookedIndex) MaxChunks() int { return h.limit }

func (h *hookedIndex) Put(ctx context.Context, id corpus.ID, v corpus.Version, records []corpus.Record) error {
	if err := fire(&h.beforePut); err != nil {
		return err
	}
	if err := h.Index.Put(ctx, id, v, records); err != nil {
		return err
	}
	return fire(&h.afterPut)
}

func (h *hookedIndex) Delete(ctx context.Context, id corpus.ID, v corpus.Version) error {
	if err := fire(&h.beforeDelete); err != nil {
		return err
	}
	return h.Index.Delete(ctx, id, v)
}

func (h *hookedIndex) Search(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	if err := fire(&h.beforeSearch); err != nil {
		return nil, err
	}
	return h.Index.Search(ctx, q)
}

func newFixture(t *testing.T, url string) *fixture {
	t.Helper()
	db, err := store.Open(url, "{delibera}:")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	f := &fixture{t: t, db: db, index: &hookedIndex{Index: corpora.NewIndex(db, 1<<30)}}
	f = f.with(corpustest.Embedder{})
	c, err := f.Create(t.Context(), tenant, "Runbooks", "")
	require.NoError(t, err)
	f.id = c.ID
	return f
}

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, url string) { test(t, newFixture(t, url)) })
}

// with is another server on the same data.
func (f *fixture) with(embedder corpus.Embedder) *fixture {
	other := *f
	other.Library = corpus.NewLibrary(corpora.NewCatalog(f.db), f.index, "redis", embedder, zaptest.NewLogger(f.t))
	return &other
}

func (f *fixture) try(source string, texts ...string) (corpus.Added, error) {
	upload := corpus.Upload{Title: "About " + source, Source: source}
	for i, text := range texts {
		upload.Chunks = append(upload.Chunks, corpus.Chunk{Text: text, Line: i + 1})
	}
	return f.Add(f.t.Context(), tenant, f.id, upload)
}

func (f *fixture) add(source string, texts ...string) corpus.Document {
	f.t.Helper()
	doc, err := f.try(source, texts...)
	require.NoError(f.t, err)
	return doc.Document
}

func (f *fixture) search(query string) ([]corpus.Hit, error) {
	return f.Search(f.t.Context(), tenant, f.id, query, corpus.MaxTopK)
}

func (f *fixture) find(query string) (texts []string) {
	f.t.Helper()
	hits, err := f.search(query)
	require.NoError(f.t, err)
	for _, hit := range hits {
		texts = append(texts, hit.Text)
	}
	return texts
}

func (f *fixture) keys(pattern string) []string {
	f.t.Helper()
	keys, err := f.db.Client.Keys(f.t.Context(), pattern).Result()
	require.NoError(f.t, err)
	return keys
}

// stored is a key for each version in the index, live or not.
func (f *fixture) stored() []string { return f.keys(f.db.Keys.Chunks + "*:*") }

// sweepLater sweeps as if all garbage had fallen due.
func (f *fixture) sweepLater() {
	f.t.Helper()
	ctx, key := f.t.Context(), f.db.Keys.Garbage+"redis"
	for _, note := range f.db.Client.ZRange(ctx, key, 0, -1).Val() {
		require.NoError(f.t, f.db.Client.ZAdd(ctx, key, redis.Z{Member: note}).Err())
	}
	require.NoError(f.t, f.Sweep(ctx))
	require.Empty(f.t, f.keys(key))
}

// An embedFunc is a model with the fake's name and other answers.
type embedFunc func() ([][]float32, error)

func (embedFunc) Model() string { return corpustest.Embedder{}.Model() }

func (e embedFunc) Embed(context.Context, []string) ([][]float32, error) { return e() }

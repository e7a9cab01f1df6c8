package corpus_test

import (
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/corpus"
	"delibera/internal/llm"
	"delibera/internal/store/corpora"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/storetest"
)

func TestAnotherModelDimensionOrStoreIsAConflictThatNamesBoth(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Embedded(t))
	doc := f.add("a.md", "policy")
	elsewhere := *f
	elsewhere.Library = corpus.NewLibrary(corpora.NewCatalog(f.db), nil, "qdrant", corpustest.Embedder{}, zap.NewNop())
	newer := f.with(corpustest.Embedder{Name: "newer", Dimension: 8})
	for want, other := range map[string]*fixture{
		`"bag-of-words".*"newer".*DELIBERA_EMBEDDING_MODEL`: newer,
		`"bag-of-words".*no embedding model`:                f.with(nil),
		`256 dimensions.*gives 8`:                           f.with(corpustest.Embedder{Dimension: 8}),
		`redis.*qdrant.*DELIBERA_VECTOR_STORE to redis`:     &elsewhere,
	} {
		_, search := other.search("policy")
		_, add := other.try("b.md", "more")
		for _, err := range []error{search, add} {
			require.ErrorIs(t, err, corpus.ErrConflict)
			assert.Regexp(t, want, err.Error())
		}
	}

	require.NoError(t, newer.DeleteDocument(t.Context(), tenant, f.id, doc.ID))
	newer.add("a.md", "policy")
	assert.Len(t, newer.find("policy"), 1, "an emptied corpus takes the present model")

	require.NoError(t, elsewhere.Delete(t.Context(), tenant, f.id))
	require.NoError(t, elsewhere.Sweep(t.Context()))
	require.NoError(t, f.Sweep(t.Context()))
	assert.Empty(t, f.keys("*"), "a server with the corpus's store removes its chunks")
}

func TestOfTwoModelsThatRaceForAnEmptyCorpusOneWins(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.index.afterPut = func() error { f.with(nil).add("a.md", "first"); return nil }
		_, err := f.try("b.md", "second")
		require.ErrorIs(t, err, corpus.ErrConflict)
		assert.Regexp(t, `no embedding model.*"bag-of-words"`, err.Error())
		assert.Len(t, f.stored(), 1)
	})
}

func TestAKeywordCorpusOutlastsTheArrivalOfAModel(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Embedded(t))
	f.with(nil).add("a.md", "backup one")
	f.add("b.md", "backup two")
	hits, err := f.search("backups")
	require.NoError(t, err)
	require.Len(t, hits, 2)
	assert.Equal(t, corpus.ByKeyword, hits[0].MatchedBy)
}

func TestAnEmbeddersFailureIsToldApartAndStoresNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Embedded(t))
	f.add("a.md", "policy")
	before := f.keys("*")
	for fault, want := range map[llm.Fault][2]error{
		llm.Unavailable: {corpus.ErrUnavailable, corpus.ErrUnavailable},
		llm.Broken:      {corpus.ErrUnavailable, corpus.ErrUnavailable},
		llm.TimedOut:    {corpus.ErrUnavailable, corpus.ErrUnavailable},
		llm.Rejected:    {corpus.ErrEmbedding, corpus.ErrEmbedding},
		llm.Denied:      {corpus.ErrEmbedding, corpus.ErrEmbedding},
		llm.Overflow:    {corpus.ErrEmbedding, corpus.ErrInvalid},
	} {
		failing := f.with(embedFunc(func() ([][]float32, error) { return nil, &llm.Error{Fault: fault} }))
		_, err := failing.try("a.md", "new")
		require.ErrorIs(t, err, want[0], fault)
		_, err = failing.search("policy")
		require.ErrorIs(t, err, want[1], fault)
	}
	for _, vectors := range [][][]float32{
		{{1}}, {{1}, {0}}, {{1}, {float32(math.NaN())}}, {{1}, {float32(math.Inf(1))}}, {{1}, {1, 2}}, {{}, {}},
	} {
		_, err := f.with(embedFunc(func() ([][]float32, error) { return vectors, nil })).try("a.md", "one", "two")
		require.ErrorIs(t, err, corpus.ErrEmbedding, vectors)
	}
	assert.ElementsMatch(t, before, f.keys("*"))
}

func TestALongVectorDoesNotOutrankACloseOne(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Embedded(t))
	f.with(embedFunc(func() ([][]float32, error) { return [][]float32{{100, 100}, {0.1, 0}}, nil })).add("a.md", "long", "close")
	reader := f.with(embedFunc(func() ([][]float32, error) { return [][]float32{{1, 0}}, nil }))
	assert.Equal(t, []string{"close", "long"}, reader.find("query"))
}

// A recorder notes the texts that it embeds.
type recorder struct {
	corpustest.Embedder
	texts []string
}

func (r *recorder) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	r.texts = append(r.texts, texts...)
	return r.Embedder.Embed(ctx, texts)
}

func TestNomicGetsTaskPrefixesOnlyInACorpusThatStartedWithThem(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		model := &recorder{}
		f = f.with(model)
		// use returns what the model is sent for a document and then for a query.
		use := func() []string {
			model.texts = nil
			f.add("a.md", "policy")
			assert.Equal(t, []string{"policy"}, f.find("rules"))
			return model.texts
		}
		empty := func() { require.NoError(t, f.DeleteDocument(t.Context(), tenant, f.id, f.add("a.md", "policy").ID)) }
		bare, prefixed := []string{"policy", "rules"}, []string{"search_document: policy", "search_query: rules"}

		assert.Equal(t, bare, use(), "another model")
		empty()
		model.Name = "nomic-ai/Nomic-Embed-Text-v1.5"
		assert.Equal(t, prefixed, use(), "the first document")
		assert.Equal(t, prefixed, use(), "a later one")
		require.NoError(t, f.db.Client.HDel(t.Context(), f.db.Keys.Corpus+string(f.id), "documentPrefix", "queryPrefix").Err())
		assert.Equal(t, bare, use(), "a corpus that was stored without them")

		f.index.afterPut = func() error { empty(); use(); return nil }
		_, err := f.try("b.md", "late")
		assert.ErrorIs(t, err, corpus.ErrConflict, "the corpus was emptied and filled again during the upload")
	})
}

package corpus_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/store/corpora"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/storetest"
)

func TestATenantHasEachNameOnceInAnyLetterCase(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		made, err := f.Create(ctx, tenant, "Отчёты", "Quarterly")
		require.NoError(t, err)
		_, err = f.Create(ctx, tenant, "ОТЧЁТЫ", "")
		require.ErrorIs(t, err, corpus.ErrConflict)
		_, err = f.Create(ctx, "other", "Отчёты", "")
		require.NoError(t, err)

		all, err := f.List(ctx, tenant)
		require.NoError(t, err)
		require.Len(t, all, 2)
		assert.Equal(t, made, all[0])

		require.NoError(t, f.Delete(ctx, tenant, made.ID))
		_, err = f.Create(ctx, tenant, "отчёты", "")
		require.NoError(t, err)
	})
}

func TestADocumentIsListedFoundAndKeptForEver(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		assert.Empty(t, f.find("retention"))
		chunk := corpus.Chunk{Heading: "Retention", Text: "Ninety days.", Line: 3, Page: 2}
		doc, err := f.Add(ctx, tenant, f.id, corpus.Upload{
			Title: " 备份 \x00\n1 %s", Metadata: json.RawMessage(`{"n":12345678901234567890,"e":[]}`), SizeBytes: 30,
			Chunks: []corpus.Chunk{{Text: "Lunch is at noon."}, chunk},
		})
		require.NoError(t, err)

		docs, err := f.Documents(ctx, tenant, f.id)
		require.NoError(t, err)
		assert.Equal(t, []corpus.Document{doc.Document}, docs)
		hits, err := f.Search(ctx, tenant, corpus.ID(strings.ToUpper(string(f.id))), "retention", 1)
		require.NoError(t, err)
		assert.Equal(t, []corpus.Hit{{DocumentID: doc.ID, Title: doc.Title, Chunk: chunk, Score: 1, MatchedBy: corpus.ByBoth}}, hits)

		assert.NotEqual(t, doc.ID, f.add("", "No source replaces nothing.").ID)
		_, err = f.try("empty.md")
		require.ErrorIs(t, err, corpus.ErrInvalid)
		for _, key := range f.keys("*") {
			assert.EqualValues(t, -1, f.db.Client.TTL(ctx, key).Val(), key)
		}
	})
}

func TestAnotherTenantsCorpusOrAnOddIDIsNotFound(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		ctx, doc := t.Context(), f.add("a.md", "secret")
		require.Len(t, f.find("secret"), 1)
		for id, who := range map[corpus.ID]run.Tenant{f.id: "ACME", "*": tenant, "": tenant, corpus.ID(uuid.NewString()): tenant} {
			_, open := f.Open(ctx, who, id)
			_, add := f.Add(ctx, who, id, corpus.Upload{Chunks: []corpus.Chunk{{Text: "x"}}})
			_, documents := f.Documents(ctx, who, id)
			_, search := f.Search(ctx, who, id, "secret", 5)
			for _, err := range []error{open, add, documents, search, f.DeleteDocument(ctx, who, id, doc.ID), f.Delete(ctx, who, id)} {
				require.ErrorIs(t, err, corpus.ErrNotFound)
			}
		}
		require.ErrorIs(t, f.DeleteDocument(ctx, tenant, f.id, "*"), corpus.ErrNotFound)
		assert.Len(t, f.find("secret"), 1)
	})
}

func TestReplacedOrDeletedTextIsNeverFoundAgain(t *testing.T) {
	t.Parallel()
	test := func(t *testing.T, f *fixture) {
		reader := f.with(corpustest.Embedder{})
		first := f.add("a.md", "old one", "old two", "old three")
		require.Len(t, reader.find("old"), 3)

		assert.Equal(t, first.ID, f.add("a.md", "new").ID)
		assert.Equal(t, []string{"new"}, reader.find("old new"))
		assert.Len(t, f.stored(), 1)

		require.NoError(t, f.DeleteDocument(t.Context(), tenant, f.id, first.ID))
		require.ErrorIs(t, f.DeleteDocument(t.Context(), tenant, f.id, first.ID), corpus.ErrNotFound)
		assert.Empty(t, reader.find("old new"))
		assert.Empty(t, f.stored())
		c, err := f.Get(t.Context(), tenant, f.id)
		require.NoError(t, err)
		assert.Equal(t, []int{3, 0, 0}, []int{int(c.Revision), c.DocumentCount, c.ChunkCount})

		f.add("b.md", "more")
		require.NoError(t, f.Delete(t.Context(), tenant, f.id))
		assert.Empty(t, f.keys("*"))
	}
	each(t, test)
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		test(t, newFixture(t, storetest.Cluster(t).URL))
	})
}

func TestAFullCorpusRefusesMoreButAllowsReplacement(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, f *fixture) {
		f.index.limit = 3
		f = f.with(corpustest.Embedder{})
		f.add("a.md", "one", "two")
		unpaid := f.with(embedFunc(func() ([][]float32, error) { panic("embedded a document that cannot fit") }))
		_, err := unpaid.try("b.md", "three", "four")
		require.ErrorIs(t, err, corpus.ErrConflict)

		f.index.beforePut = func() error { f.add("a.md", "one", "two", "three"); return nil }
		_, err = f.try("b.md", "four")
		require.ErrorContains(t, err, "limit of 3 chunks")
		assert.Len(t, f.stored(), 1)
		f.add("a.md", "uno", "dos", "tres")
	})
}

func TestACorpusFromANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Embedded(t))
	require.NoError(t, f.db.Client.HSet(t.Context(), f.db.Keys.Corpus+string(f.id), "format", corpora.Format+1).Err())
	_, err := f.try("a.md", "text")
	require.ErrorContains(t, err, "newer release")
	_, err = f.search("text")
	require.ErrorContains(t, err, "newer release")
}

package corpora

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/internal/store"
	"delibera/test/rig/corpustest"
	"delibera/test/rig/storetest"
)

func open(t testing.TB, url string) *store.DB {
	t.Helper()
	db, err := store.Open(url, "{delibera}:")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func put(t *testing.T, x *Index, version corpus.Version, text string, vector ...float32) {
	t.Helper()
	require.NoError(t, x.Put(t.Context(), "c", version, []corpus.Record{{Chunk: corpus.Chunk{Text: text}, Vector: vector}}))
}

func TestTheIndexConforms(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		db := open(t, url)
		corpustest.Suite(t, func(*testing.T) corpus.Index { return NewIndex(db, 1<<30) })
		assert.Empty(t, db.Client.Keys(t.Context(), "*").Val(), "dropped corpora leave nothing")
	})
}

func TestAMatchSaysWhichRankingsFoundIt(t *testing.T) {
	t.Parallel()
	x := NewIndex(open(t, storetest.Embedded(t)), 1<<30)
	put(t, x, "meaning", "the disk is full", 1, 0)
	put(t, x, "words", "E1042 and other codes of the printer", 0, 1)
	put(t, x, "both", "E1042", 0.8, 0.6)
	put(t, x, "neither", "lunch", -1, 0)

	matches, err := x.Search(t.Context(), corpus.Query{
		Corpus: "c", Live: []corpus.Version{"meaning", "words", "both", "neither"}, Text: "e1042", Vector: []float32{1, 0}, Limit: 10,
	})
	require.NoError(t, err)
	var got []string
	for _, m := range matches {
		got = append(got, string(m.Version)+" by "+string(m.MatchedBy))
	}
	assert.Equal(t, []string{"both by hybrid", "meaning by vector", "words by keyword"}, got)
}

func TestEachChunkIsReadOnceHoweverManySearch(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.URL(t))
	x := NewIndex(open(t, proxy.URL), 1<<30)
	var live []corpus.Version
	for _, version := range []corpus.Version{"a", "b", "c"} {
		put(t, x, version, "policy", 1, 0)
		live = append(live, version)
		var searches sync.WaitGroup
		for range 8 {
			searches.Go(func() {
				matches, err := x.Search(t.Context(), corpus.Query{Corpus: "c", Live: live, Text: "policy", Limit: 5})
				assert.NoError(t, err)
				assert.Len(t, matches, len(live))
			})
		}
		searches.Wait()
		assert.Len(t, slices.DeleteFunc(proxy.Commands(), func(name string) bool { return name != "hget" }), len(live))
	}
}

func TestTheLeastRecentlySearchedCorpusIsEvicted(t *testing.T) {
	t.Parallel()
	var loads []corpus.ID
	load := func(_ context.Context, id corpus.ID, versions []corpus.Version, keep func(*segment)) error {
		loads = append(loads, id)
		keep(&segment{version: versions[0], bytes: 40})
		return nil
	}
	ms := newMirrors(100)
	for _, id := range []corpus.ID{"a", "b", "a", "c", "a", "b"} {
		m := ms.open(id)
		_, err := ms.segments(t.Context(), m, corpus.Query{Corpus: id, Live: []corpus.Version{"v"}}, load)
		require.NoError(t, err)
		ms.close(m)
	}
	assert.Equal(t, []corpus.ID{"a", "b", "c", "b"}, loads)
	assert.EqualValues(t, 80, ms.bytes)
}

func TestCorporaThatDoNotFitGiveTheSameMatchesWithinTheBudget(t *testing.T) {
	t.Parallel()
	db, n := open(t, storetest.URL(t)), noise{rand.New(rand.NewPCG(1, 2))}
	roomy := NewIndex(db, 1<<30)
	var queries []corpus.Query
	for _, id := range []corpus.ID{"a", "b", "c"} {
		var live []corpus.Version
		for i := range 10 {
			records := make([]corpus.Record, 30)
			for j := range records {
				records[j] = corpus.Record{Chunk: corpus.Chunk{Text: n.prose(20)}, Vector: n.floats(8)}
			}
			live = append(live, corpus.Version(strconv.Itoa(i)))
			require.NoError(t, roomy.Put(t.Context(), id, live[i], records))
		}
		queries = append(queries,
			corpus.Query{Corpus: id, Live: live, Text: n.prose(5), Vector: n.floats(8), Limit: 50},
			corpus.Query{Corpus: id, Live: live[2:], Text: n.prose(5), Limit: 50})
	}
	for _, budget := range []int64{0, 60_000, 200_000} {
		tight := NewIndex(db, budget)
		var searches sync.WaitGroup
		for _, q := range slices.Repeat(queries, 3) {
			want, err := roomy.Search(t.Context(), q)
			require.NoError(t, err)
			require.NotEmpty(t, want)
			searches.Go(func() {
				got, err := tight.Search(t.Context(), q)
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			})
		}
		searches.Wait()
		var held int64
		for _, m := range tight.mirror.recent.Values() {
			for _, s := range m.loaded {
				held += int64(s.bytes)
			}
		}
		require.Greater(t, roomy.mirror.bytes, budget)
		assert.LessOrEqual(t, held, budget)
		assert.Equal(t, held, tight.mirror.bytes)
	}
}

func TestLostOrNewerChunksAreAnErrorAndNotAnEmptyResult(t *testing.T) {
	t.Parallel()
	db := open(t, storetest.Embedded(t))
	x := NewIndex(db, 1<<30)
	q := corpus.Query{Corpus: "c", Live: []corpus.Version{"v"}, Text: "policy", Limit: 5}
	put(t, x, "v", "policy")

	require.NoError(t, db.Client.HDel(t.Context(), x.chunksKey("c", "v"), "0").Err())
	_, err := x.Search(t.Context(), q)
	require.ErrorContains(t, err, "lost the chunks")

	require.NoError(t, db.Client.HSet(t.Context(), x.chunksKey("c", "v"), "format", Format+1).Err())
	_, err = x.Search(t.Context(), q)
	require.ErrorIs(t, err, errTooNew)
}

package corpustest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
)

func nearestFirst(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	s.add(record("far", at(80)), record("nearest", at(5)))
	s.add(record("near", at(30)), record("farthest", at(85)))

	matches := s.search("xyzzy", at(0), 3)
	require.Equal(t, []string{"nearest", "near", "far"}, texts(matches))
	assert.Greater(t, matches[0].Score, matches[1].Score)
	assert.Greater(t, matches[1].Score, matches[2].Score)
	for _, m := range matches {
		assert.Equal(t, corpus.ByVector, m.MatchedBy)
		assert.Positive(t, m.Score)
	}
	assert.Len(t, s.near(at(0), corpus.MaxTopK), 4)
}

func roundTrip(t *testing.T, index corpus.Index) {
	chunk := corpus.Chunk{Text: "Keep\tthree\r\ncopies. ", Heading: "Runbook > Backups", Line: 41, Page: 7}
	for _, vector := range [][]float32{at(0), nil} {
		s := newFixture(t, index)
		version := s.add(corpus.Record{Chunk: chunk, Vector: vector})
		matches := s.search("copies", vector, 5)
		require.Len(t, matches, 1)
		assert.Equal(t, chunk, matches[0].Chunk)
		assert.Equal(t, version, matches[0].Version)
	}
}

func onlyLive(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	assert.Empty(t, s.near(at(0), 5), "nothing was ever put")
	assert.Empty(t, s.find("policy"))

	next := s.put(record("new policy", at(0)))
	assert.Empty(t, s.near(at(0), 5), "no live version means none, not all")
	assert.Empty(t, s.find("policy"))

	s.add(record("old policy", at(10)))
	assert.Equal(t, []string{"old policy"}, s.near(at(0), 5))
	assert.Equal(t, []string{"old policy"}, s.find("policy"))

	s.list(next)
	assert.Equal(t, []string{"new policy"}, s.near(at(0), 5))
	assert.Equal(t, []string{"new policy"}, s.find("policy"))
}

func notCrowdedOut(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	for range 12 {
		dead := make([]corpus.Record, 50)
		for i := range dead {
			dead[i] = record("policy policy", at(float64(i)/50))
		}
		s.put(dead...)
	}
	s.add(record("policy on leave", at(70)), record("policy on travel by night train", at(80)))
	want := []string{"policy on leave", "policy on travel by night train"}
	assert.Equal(t, want, s.near(at(0), 2))
	assert.ElementsMatch(t, want, texts(s.search("policy", nil, 2)))
}

func apart(t *testing.T, index corpus.Index) {
	ours, theirs := newFixture(t, index), newFixture(t, index)
	ours.add(record("our secret", at(40)))
	version := theirs.add(record("their secret", at(0)))
	assert.Equal(t, []string{"our secret"}, ours.near(at(0), 5))
	assert.Equal(t, []string{"our secret"}, ours.find("secret"))

	ours.requireGone(version, "secret", at(0))
	require.NoError(t, index.Delete(t.Context(), ours.id, version))
	assert.Equal(t, []string{"their secret"}, theirs.near(at(0), 5))
}

func dimensions(t *testing.T, index corpus.Index) {
	axis := func(dimension, i int) []float32 {
		vector := make([]float32, dimension)
		vector[i] = 1
		return vector
	}
	shelves := map[int]*fixture{}
	for _, dimension := range []int{3, 768, 3072} {
		shelves[dimension] = newFixture(t, index)
		shelves[dimension].add(record("first", axis(dimension, 0)), record("last", axis(dimension, dimension-1)))
	}
	for dimension, s := range shelves {
		assert.Equal(t, []string{"last"}, s.near(axis(dimension, dimension-1), 1), "dimension %d", dimension)
	}
}

// newDimension leaves the old version in place, as a crash would. A store that
// fixes a corpus's dimension at its first version must say so.
func newDimension(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	s.put(record("three", at(0)))
	version, two := corpus.Version(uuid.NewString()), record("two", []float32{1, 0})
	if err := index.Put(t.Context(), s.id, version, []corpus.Record{two}); err != nil {
		require.ErrorIs(t, err, corpus.ErrConflict)
		return
	}
	s.list(version)
	assert.Equal(t, []string{"two"}, s.near(two.Vector, 5))
}

func byKeyword(t *testing.T, index corpus.Index) {
	const both, one = "A backup runs nightly.", "A backup is encrypted."
	for _, vector := range [][]float32{nil, at(0)} {
		s := newFixture(t, index)
		s.add(record(one, vector), record("Lunch is at noon.", vector), record(both, vector))
		s.add(corpus.Record{Chunk: corpus.Chunk{Heading: "Retention", Text: "Ninety days.", Line: 1}, Vector: vector})

		matches := s.search("Which BACKUPS are nightly, xyzzy?", nil, 10)
		require.Equal(t, []string{both, one}, texts(matches), "any term matches, and more are better")
		assert.Greater(t, matches[0].Score, matches[1].Score)
		assert.Positive(t, matches[1].Score)
		assert.Equal(t, corpus.ByKeyword, matches[0].MatchedBy)

		assert.Equal(t, []string{both}, texts(s.search("nightly backups", nil, 1)))
		assert.Equal(t, []string{"Ninety days."}, s.find("retention"), "a heading counts")
		assert.Empty(t, s.find("xyzzy"))
		assert.Empty(t, s.find("?!"))
	}
}

func languages(t *testing.T, index corpus.Index) {
	const russian, chinese = "Резервные копии хранятся девяносто дней.", "数据库备份保留九十天。"
	s := newFixture(t, index)
	s.add(record(russian, nil), record(chinese, nil), record("Обед в полдень.", nil), record("午餐在中午。", nil))
	assert.Equal(t, []string{russian}, s.find("срок РЕЗЕРВНЫХ копий"))
	assert.Equal(t, []string{chinese}, s.find("备份多久"))
	assert.Equal(t, []string{chinese}, s.find("库"))
}

func oddCharacters(t *testing.T, index corpus.Index) {
	odd := "needle\x00 it's \"x\" \\u0000 \\ %_ $1 '); -- {a,b} <b> & | ! :* ( 🙂 \u2028 " + strings.Repeat("y", 3000)
	for _, vector := range [][]float32{nil, at(0)} {
		s := newFixture(t, index)
		chunk := corpus.Chunk{Text: odd, Heading: "nul\x00 'here'", Line: 1}
		s.add(corpus.Record{Chunk: chunk, Vector: vector})
		for _, query := range []string{odd, "\x00needle", "needle' & !(", "needle\xff"} {
			matches := s.search(query, vector, 5)
			require.Len(t, matches, 1)
			assert.Equal(t, chunk, matches[0].Chunk)
		}
		assert.Empty(t, s.find("% * \x00 ' \\"))
	}
}

func deleted(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	gone, kept := s.add(record("old policy", at(0))), s.add(record("new policy", at(20)))
	require.Len(t, s.near(at(0), 5), 2)

	require.NoError(t, index.Delete(t.Context(), s.id, gone))
	s.list(kept)
	assert.Equal(t, []string{"new policy"}, s.near(at(0), 5))
	s.requireGone(gone, "policy", at(0))
	s.requireGone(gone, "policy", nil)
}

func dropped(t *testing.T, index corpus.Index) {
	s, other := newFixture(t, index), newFixture(t, index)
	live, dead := s.add(record("policy", at(0))), s.put(record("policy", at(0)))
	other.add(record("policy", at(0)))
	require.Len(t, s.near(at(0), 5), 1)

	require.NoError(t, index.Drop(t.Context(), s.id))
	s.requireGone(live, "policy", at(0))
	s.requireGone(dead, "policy", nil)
	assert.Len(t, other.near(at(0), 5), 1)
}

func repeats(t *testing.T, index corpus.Index) {
	s := newFixture(t, index)
	require.NoError(t, index.Delete(t.Context(), s.id, corpus.Version(uuid.NewString())))
	require.NoError(t, index.Drop(t.Context(), s.id))

	records := []corpus.Record{record("one", at(0)), record("two", at(10))}
	version := s.add(records...)
	require.NoError(t, index.Put(t.Context(), s.id, version, records))
	assert.Equal(t, []string{"one", "two"}, s.near(at(0), 5))

	for range 2 {
		require.NoError(t, index.Delete(t.Context(), s.id, version))
	}
	for range 2 {
		require.NoError(t, index.Drop(t.Context(), s.id))
	}
}

// large stores more than fits in one gRPC message of 4 MiB.
func large(t *testing.T, index corpus.Index) {
	const chunks, dimension = 1500, 768
	records := make([]corpus.Record, chunks)
	for i := range records {
		vector := make([]float32, dimension)
		vector[i%dimension] = float32(1 - i/dimension*2)
		records[i] = record(fmt.Sprintf("part n%d", i), vector)
	}
	s := newFixture(t, index)
	s.add(records...)
	for _, i := range []int{0, 255, 256, 1000, chunks - 1} {
		assert.Equal(t, []string{records[i].Text}, s.near(records[i].Vector, 1))
		assert.Equal(t, []string{records[i].Text}, s.find(fmt.Sprintf("n%d", i)))
	}
	assert.Len(t, s.search("part", nil, corpus.MaxTopK), corpus.MaxTopK)
}

// Package corpustest is the conformance suite for every [corpus.Index], and a fake embedder. Of the
// product it imports only corpus.
package corpustest

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
)

// Suite runs each case on an index from open, one after another. The indexes
// may share a server: every case makes corpora of its own, and drops them.
func Suite(t *testing.T, open func(t *testing.T) corpus.Index) {
	t.Helper()
	for _, c := range []struct {
		name string
		test func(*testing.T, corpus.Index)
	}{
		{"the nearest vectors come first", nearestFirst},
		{"a chunk comes back as it was put", roundTrip},
		{"only live versions are seen", onlyLive},
		{"dead versions do not crowd out live ones", notCrowdedOut},
		{"corpora are apart", apart},
		{"corpora may differ in dimension", dimensions},
		{"a new dimension works or is a conflict", newDimension},
		{"a query with no vector goes by keyword", byKeyword},
		{"Russian and Chinese are found", languages},
		{"odd characters stay text", oddCharacters},
		{"a deleted version is gone", deleted},
		{"a dropped corpus is gone", dropped},
		{"every call may be repeated", repeats},
		{"a large version is stored whole", large},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, open(t)) })
	}
}

// A fixture is one corpus in an index. It tracks the live versions, as a catalog would.
type fixture struct {
	t     *testing.T
	index corpus.Index
	id    corpus.ID
	live  []corpus.Version
}

func newFixture(t *testing.T, index corpus.Index) *fixture {
	t.Helper()
	id := corpus.ID(uuid.NewString())
	t.Cleanup(func() { require.NoError(t, index.Drop(context.WithoutCancel(t.Context()), id)) })
	return &fixture{t: t, index: index, id: id}
}

// put stores a version that is not live.
func (s *fixture) put(records ...corpus.Record) corpus.Version {
	s.t.Helper()
	version := corpus.Version(uuid.NewString())
	require.NoError(s.t, s.index.Put(s.t.Context(), s.id, version, records))
	return version
}

// add stores a version and makes it live.
func (s *fixture) add(records ...corpus.Record) corpus.Version {
	s.t.Helper()
	version := s.put(records...)
	s.list(append(slices.Clone(s.live), version)...)
	return version
}

func (s *fixture) list(live ...corpus.Version) {
	s.live = live
}

func (s *fixture) search(text string, vector []float32, limit int) []corpus.Match {
	s.t.Helper()
	matches, err := s.index.Search(s.t.Context(),
		corpus.Query{Corpus: s.id, Live: s.live, Text: text, Vector: vector, Limit: limit})
	require.NoError(s.t, err)
	return matches
}

// near searches by vector, with words that no passage has.
func (s *fixture) near(vector []float32, limit int) []string {
	s.t.Helper()
	return texts(s.search("xyzzy", vector, limit))
}

func (s *fixture) find(text string) []string {
	s.t.Helper()
	return texts(s.search(text, nil, 10))
}

// requireGone checks that a version's records are no longer stored, by searching it as if it were live.
// An index may refuse that search, or find nothing.
func (s *fixture) requireGone(version corpus.Version, text string, vector []float32) {
	s.t.Helper()
	s.list(version)
	matches, _ := s.index.Search(s.t.Context(),
		corpus.Query{Corpus: s.id, Live: s.live, Text: text, Vector: vector, Limit: 10})
	require.Empty(s.t, matches)
}

func texts(matches []corpus.Match) []string {
	var found []string
	for _, m := range matches {
		found = append(found, m.Text)
	}
	return found
}

func record(text string, vector []float32) corpus.Record {
	return corpus.Record{Chunk: corpus.Chunk{Text: text, Line: 1}, Vector: vector}
}

// at is a vector of length 1, at an angle to at(0).
func at(degrees float64) []float32 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return []float32{float32(cos), float32(sin), 0}
}

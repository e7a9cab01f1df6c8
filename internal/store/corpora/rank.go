package corpora

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"delibera/internal/corpus"
	"delibera/internal/queue/run"
)

// A hit is a match whose chunk is yet to be looked up.
type hit struct {
	place
	score     float64
	matchedBy corpus.Method
}

// search ranks by keyword and by vector, and fuses the two by reciprocal rank,
// which needs no common scale for their scores.
func search(segments []*segment, q corpus.Query) ([]hit, error) {
	const damping = 60
	rankings, err := rankBothWays(segments, q)
	if err != nil {
		return nil, err
	}
	var hits []hit
	seen := map[place]int{}
	for _, r := range rankings {
		for rank, c := range r.best {
			score := (damping + 1) / float64(damping+1+rank) / float64(len(rankings))
			if i, ok := seen[c.place]; ok {
				hits[i].score += score
				hits[i].matchedBy = corpus.ByBoth
				continue
			}
			seen[c.place] = len(hits)
			hits = append(hits, hit{c.place, score, r.method})
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits[:min(len(hits), max(q.Limit, 0))], nil
}

// rankBothWays works on two cores, because over many short documents the keywords
// take longer than the vectors.
func rankBothWays(segments []*segment, q corpus.Query) ([]ranking, error) {
	if q.Vector == nil {
		return []ranking{byKeyword(segments, q.Text)}, nil
	}
	rankings := make([]ranking, 2)
	err := run.Each([]func() error{
		func() error { rankings[0] = byKeyword(segments, q.Text); return nil },
		func() (err error) { rankings[1], err = byVector(segments, q.Vector); return err },
	}, func(rank func() error) error { return rank() })
	return rankings, err
}

// A ranking is the best chunks by one method. Its length does not depend on the query's limit,
// so asking for more results does not reorder the first.
type ranking struct {
	method corpus.Method
	best   []candidate
}

type candidate struct {
	place
	score float32
}

// offer adds a chunk if it is among the best so far, unless it has nothing in common with the
// query. Of chunks with equal scores, the first offered ranks higher.
func (r *ranking) offer(s *segment, position int, score float32) {
	if score <= 0 || len(r.best) == corpus.MaxTopK && score <= r.best[len(r.best)-1].score {
		return
	}
	i := sort.Search(len(r.best), func(i int) bool { return r.best[i].score < score })
	r.best = slices.Insert(r.best, i, candidate{place{s, position}, score})
	r.best = r.best[:min(len(r.best), corpus.MaxTopK)]
}

// byVector ranks by cosine, which for vectors of length 1 is their dot product.
func byVector(segments []*segment, query []float32) (ranking, error) {
	r := ranking{method: corpus.ByVector}
	for _, s := range segments {
		if s.dimension != len(query) {
			return r, fmt.Errorf("%w: the query has %d dimensions, and the corpus %d", corpus.ErrConflict, len(query), s.dimension)
		}
		for position := range s.lengths {
			r.offer(s, position, s.similarity(position, query))
		}
	}
	return r, nil
}

// dot keeps four sums, so that no addition waits for the one before.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

// An occurrence is a term of the query in a chunk, which is numbered across
// all segments.
type occurrence struct{ term, chunk, count, length int32 }

// byKeyword ranks by BM25, with its usual constants.
func byKeyword(segments []*segment, query string) ranking {
	const k1, b = 1.2, 0.75
	terms := slices.Compact(hashes(query))
	var found []occurrence
	var chunks, words int
	having := make([]int, len(terms))
	for _, s := range segments {
		s.match(terms, func(term int, p posting) {
			having[term]++
			found = append(found, occurrence{int32(term), int32(chunks) + p.chunk, p.count, s.lengths[p.chunk]})
		})
		chunks += len(s.lengths)
		words += s.terms
	}

	rarity := make([]float64, len(terms))
	for term, n := range having {
		rarity[term] = math.Log1p((float64(chunks-n) + 0.5) / (float64(n) + 0.5))
	}
	scores, meanLength := make([]float32, chunks), float64(words)/float64(chunks)
	for _, o := range found {
		count := float64(o.count)
		scores[o.chunk] += float32(rarity[o.term] * count * (k1 + 1) / (count + k1*(1-b+b*float64(o.length)/meanLength)))
	}

	r := ranking{method: corpus.ByKeyword}
	for _, s := range segments {
		for position := range s.lengths {
			r.offer(s, position, scores[position])
		}
		scores = scores[len(s.lengths):]
	}
	return r
}

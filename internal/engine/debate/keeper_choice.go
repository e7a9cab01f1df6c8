package debate

import (
	"cmp"
	"fmt"
	"slices"

	"delibera/internal/corpus"
)

// A hitList is what one corpus gave for one query, best first.
type hitList struct {
	corpus corpus.ID
	query  string
	// lines are the lines and sentences that the query was made from.
	lines []string
	// ofInput says that the query was a piece of the input.
	ofInput bool
	hits    []corpus.Hit
}

// depth is how many hits to ask for. A piece of the input is about many things, so the passage
// that matters can rank below others that are only vaguely like it, and [weigh] must see it.
func (l hitList) depth() int {
	if l.ofInput {
		return 8 * topPassages
	}
	return topPassages
}

// inTurn takes from the lists in turn, which suits queries that all matter equally.
func inTurn(lists []hitList) []corpus.Hit {
	var hits []corpus.Hit
	for rank := range topPassages {
		for _, list := range lists {
			if rank < len(list.hits) {
				hits = append(hits, list.hits[rank])
			}
		}
	}
	return hits
}

// A weighedHit is a hit with a weight that can be compared across queries and corpora.
type weighedHit struct {
	corpus.Hit
	list   *hitList
	rank   int
	weight float64
}

// bestFirst orders the hits for the question and the input. The question's best leads, then
// the input's best, then the best of each corpus, and then the rest by weight. If limit has
// room for every list's first hit, those come before the rest: an embedding model can find
// the right passage with no word in common, and so with little weight.
func bestFirst(lists []hitList, limit int) []corpus.Hit {
	weighed := weigh(lists)
	slices.SortStableFunc(weighed, func(a, b weighedHit) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.Score, a.Score))
	})
	var hits []corpus.Hit
	takeBest := func(among func(weighedHit) bool) {
		if i := slices.IndexFunc(weighed, among); i >= 0 {
			hits = append(hits, weighed[i].Hit)
		}
	}
	takeBest(func(h weighedHit) bool { return !h.list.ofInput && h.rank == 0 })
	takeBest(func(h weighedHit) bool { return h.list.ofInput })
	drawnOn := map[corpus.ID]bool{}
	for _, h := range weighed {
		if slices.Contains(hits, h.Hit) {
			drawnOn[h.list.corpus] = true
		}
	}
	for _, h := range weighed {
		if !drawnOn[h.list.corpus] {
			hits, drawnOn[h.list.corpus] = append(hits, h.Hit), true
		}
	}
	for _, h := range weighed {
		if h.rank == 0 && len(lists) <= limit {
			hits = append(hits, h.Hit)
		}
	}
	for _, h := range weighed {
		hits = append(hits, h.Hit)
	}
	return hits
}

// newPassages are the first hits, up to a limit, that the debate does not have yet.
func newPassages(have []passage, hits []corpus.Hit, limit int) []passage {
	all := slices.Clip(have)
	for _, hit := range hits {
		if len(all)-len(have) == limit {
			break
		}
		if !slices.ContainsFunc(all, func(p passage) bool { return p.DocumentID == hit.DocumentID && p.Chunk == hit.Chunk }) {
			all = append(all, passage{ID: fmt.Sprintf("P%d", len(all)+1), DocumentID: hit.DocumentID, Title: hit.Title, Chunk: hit.Chunk})
		}
	}
	return all[len(have):]
}

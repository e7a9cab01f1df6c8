package corpus

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"delibera/internal/queue/run"
)

// maxSearches bounds how often a search starts again because a document that it
// was reading was replaced or deleted.
const maxSearches = 10

// Search returns the topK passages that best match a query, best first, from
// one revision of the corpus. A topK of zero is [DefaultTopK].
func (l *Library) Search(ctx context.Context, tenant run.Tenant, id ID, query string, topK int) ([]Hit, error) {
	id, err := parseID("corpus", id)
	if err != nil {
		return nil, err
	}
	before, err := l.catalog.Snapshot(ctx, tenant, id)
	if err != nil {
		return nil, err
	}
	q := Query{Corpus: id, Text: query, Limit: cmp.Or(topK, DefaultTopK)}
	for range maxSearches {
		if err := l.prepare(ctx, &q, before); err != nil {
			return nil, err
		}
		if len(q.Live) == 0 {
			return []Hit{}, nil
		}
		matches, searchErr := l.index.Search(ctx, q)
		// A version that was retired meanwhile may have been half removed, which
		// would show as an error or as too few matches.
		after, err := l.catalog.Snapshot(ctx, tenant, id)
		switch {
		case err != nil:
			return nil, err
		case !after.contains(before):
			before = after
		case searchErr != nil:
			return nil, searchErr
		default:
			return before.hits(matches), nil
		}
	}
	return nil, fmt.Errorf("%w: the documents of corpus %q kept changing during the search", ErrUnavailable, before.Name)
}

// prepare sets a query to search a snapshot. It embeds the text if needed, and only once.
func (l *Library) prepare(ctx context.Context, q *Query, s Snapshot) (err error) {
	if err := l.checkCompatible(s.Corpus); err != nil {
		return err
	}
	q.Live = s.Live
	if s.EmbeddingModel == "" {
		q.Vector = nil
		return nil
	}
	if q.Vector == nil {
		q.Vector, err = l.embedQuery(ctx, s.Prefixes.Query+q.Text)
	}
	if err != nil {
		return err
	}
	return sameDimension(s.Corpus, q.Vector)
}

// contains reports whether every version of an earlier snapshot is still live.
func (s Snapshot) contains(earlier Snapshot) bool {
	return s.Revision == earlier.Revision || !slices.ContainsFunc(earlier.Live, func(v Version) bool {
		_, live := s.Listings[v]
		return !live
	})
}

func (s Snapshot) hits(matches []Match) []Hit {
	hits := make([]Hit, len(matches))
	for i, m := range matches {
		listing := s.Listings[m.Version]
		hits[i] = Hit{DocumentID: listing.Document, Title: listing.Title, Chunk: m.Chunk, Score: m.Score, MatchedBy: m.MatchedBy}
	}
	return hits
}

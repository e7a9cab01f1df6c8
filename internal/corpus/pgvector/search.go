package pgvector

import (
	"context"
	_ "embed" // for the statements in sql/
	"fmt"

	"github.com/jackc/pgx/v5"

	"delibera/internal/corpus"
)

var (
	//go:embed sql/vector.sql
	vectorSQL string
	//go:embed sql/keyword.sql
	keywordSQL string
)

// Search implements [corpus.Index]. It ranks by cosine similarity, or by BM25
// when the query has no vector. Both are exact.
func (x *Index) Search(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	if len(q.Live) == 0 {
		return nil, nil
	}
	var matches []corpus.Match
	stored := true
	err := x.do(ctx, "search", func(ctx context.Context) (err error) {
		if matches, err = x.rank(ctx, q); err != nil || len(matches) > 0 {
			return err
		}
		// No match may mean that the store has lost its data, which must be reported as an error.
		return x.pool.QueryRow(ctx,
			`SELECT EXISTS (SELECT FROM delibera_chunks WHERE installation = $1 AND corpus = $2 AND version = ANY ($3))`,
			x.installation, q.Corpus, q.Live).Scan(&stored)
	})
	if err == nil && !stored {
		err = fmt.Errorf("corpus %s is %w: pgvector has none of its documents; if that lasts, add them again", q.Corpus, corpus.ErrUnavailable)
	}
	return matches, err
}

func (x *Index) rank(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	if q.Vector != nil {
		return x.query(ctx, corpus.ByVector, vectorSQL, x.installation, q.Corpus, q.Live, q.Limit, q.Vector)
	}
	terms, _, _ := countTerms(q.Text)
	return x.query(ctx, corpus.ByKeyword, keywordSQL, x.installation, q.Corpus, q.Live, q.Limit, terms)
}

func (x *Index) query(ctx context.Context, by corpus.Method, sql string, args ...any) ([]corpus.Match, error) {
	rows, err := x.pool.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (corpus.Match, error) {
		m := corpus.Match{MatchedBy: by}
		var text, heading []byte
		err := row.Scan(&m.Version, &text, &heading, &m.Line, &m.Page, &m.Score)
		m.Text, m.Heading = string(text), string(heading)
		return m, err
	})
}

// countTerms returns each term of a text once, how often each occurs, and how many
// there are in all. The slices are never nil, which would be stored as NULL.
func countTerms(text string) (terms []string, counts []int32, length int) {
	terms, counts = []string{}, []int32{}
	places := map[string]int{}
	for term := range corpus.Terms(text) {
		place, seen := places[term]
		if !seen {
			place = len(terms)
			places[term] = place
			terms, counts = append(terms, term), append(counts, 0)
		}
		counts[place]++
		length++
	}
	return terms, counts, length
}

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
		// An emptied database must not pass for a corpus with nothing to say.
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
		rows, err := x.pool.Query(ctx, vectorSQL, x.installation, q.Corpus, q.Live, q.Limit, q.Vector)
		if err != nil {
			return nil, err
		}
		return collect(rows, corpus.ByVector)
	}
	terms, _, _ := tally(q.Text)
	rows, err := x.pool.Query(ctx, keywordSQL, x.installation, q.Corpus, q.Live, q.Limit, terms)
	if err != nil {
		return nil, err
	}
	return collect(rows, corpus.ByKeyword)
}

func collect(rows pgx.Rows, by corpus.Method) ([]corpus.Match, error) {
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (corpus.Match, error) {
		m := corpus.Match{MatchedBy: by}
		var text, heading []byte
		err := row.Scan(&m.Version, &text, &heading, &m.Line, &m.Page, &m.Score)
		m.Text, m.Heading = string(text), string(heading)
		return m, err
	})
}

// tally returns each term of a text once, how often each occurs, and how many
// there are in all. The slices are never nil, which would be stored as NULL.
func tally(text string) (terms []string, counts []int32, length int) {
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

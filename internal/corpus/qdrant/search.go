package qdrant

import (
	"context"
	"fmt"
	"slices"

	pb "github.com/qdrant/go-client/qdrant"

	"delibera/internal/corpus"
)

// Search implements [corpus.Index]. It ranks by cosine similarity, or by BM25
// when the query has no vector.
func (x *Index) Search(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	if len(q.Live) == 0 {
		return nil, nil
	}
	matches, err := x.rank(ctx, q)
	if len(matches) > 0 || unlessMissing(err) != nil {
		return matches, explain(ctx, "search", err)
	}
	// No match may mean that the store has lost its data, which must be reported as an error.
	stored, err := x.client.Points().Count(ctx, &pb.CountPoints{CollectionName: x.collection(q.Corpus), Filter: versionFilter(q.Live...), Exact: new(true)})
	if unlessMissing(err) == nil && stored.GetResult().GetCount() == 0 {
		return nil, fmt.Errorf("corpus %s is %w: Qdrant has none of its documents; if that lasts, add them again", q.Corpus, corpus.ErrUnavailable)
	}
	return nil, explain(ctx, "search", err)
}

func (x *Index) rank(ctx context.Context, q corpus.Query) ([]corpus.Match, error) {
	request := &pb.QueryPoints{
		CollectionName: x.collection(q.Corpus),
		Filter:         versionFilter(q.Live...),
		Limit:          new(uint64(q.Limit)),
		WithPayload:    pb.NewWithPayload(true),
	}
	by := corpus.ByVector
	if q.Vector != nil {
		request.Query, request.Using = pb.NewQueryDense(q.Vector), new(denseVector)
		// An approximate search can miss live points when most of their neighbours are filtered out.
		request.Params = &pb.SearchParams{Exact: new(true)}
	} else {
		places, _ := sparseVector(q.Text)
		if len(places) == 0 {
			return nil, nil
		}
		by = corpus.ByKeyword
		request.Query, request.Using = pb.NewQuerySparse(places, slices.Repeat([]float32{1}, len(places))), new(termsVector)
	}
	response, err := x.client.Points().Query(ctx, request)
	if err != nil {
		return nil, err
	}
	matches := make([]corpus.Match, len(response.GetResult()))
	for i, point := range response.GetResult() {
		matches[i], err = readPoint(point, by)
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

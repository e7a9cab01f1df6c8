package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"delibera/internal/corpus"
	"delibera/internal/server/api"
)

type corpusList struct {
	Corpora []corpus.Corpus `json:"corpora"`
}

func (s *server) listCorpora(ctx context.Context, c *call, _ struct{}) (corpusList, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return corpusList{}, err
	}
	all, err := corpora.List(ctx, c.Tenant)
	return corpusList{append([]corpus.Corpus{}, all...)}, err // An empty list is sent as [], not null.
}

type hitList struct {
	Hits     []corpus.Hit `json:"hits"`
	Warnings []string     `json:"warnings,omitempty"`
}

func (s *server) searchCorpus(ctx context.Context, c *call, args searchArgs) (hitList, error) {
	corpora, err := s.service.Corpora()
	if err != nil {
		return hitList{}, err
	}
	id := corpus.ID(strings.ToLower(strings.TrimSpace(args.CorpusID)))
	hits, err := corpora.Search(ctx, c.Tenant, id, api.Search{Query: args.Query, TopK: args.TopK})
	if errors.Is(err, corpus.ErrNotFound) {
		err = fmt.Errorf("corpusId: %w; list_corpora has the valid ids", err)
	}
	return hitList{Hits: append([]corpus.Hit{}, hits...), Warnings: c.Warnings}, err
}

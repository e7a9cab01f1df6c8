package debate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"delibera/internal/corpus"
	"delibera/internal/engine/council"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// What the Knowledge Keeper fetches before one round.
const (
	maxQueries     = 3
	maxQueryTokens = 400
	topPassages    = 6
	// passageTokens is set aside in a budget for a passage not yet retrieved.
	passageTokens = 500
)

// A Library searches a tenant's corpora. See [corpus.Library.Search].
type Library interface {
	Search(ctx context.Context, tenant run.Tenant, id corpus.ID, query string, topK int) ([]corpus.Hit, error)
}

// A Corpus is one that a debate draws on, as it stood when the debate was queued.
type Corpus struct {
	ID       corpus.ID `json:"id"`
	Revision int64     `json:"revision"`
}

// passagesPerRound is enough for every corpus to give its best.
func (s Spec) passagesPerRound() int { return max(topPassages, len(s.Corpora)) }

// passageReserve is the tokens that one round's passages can take.
func (s Spec) passageReserve() int {
	if len(s.Corpora) == 0 {
		return 0
	}
	return s.passagesPerRound() * passageTokens
}

// A retrieval is the Keeper's work before a round. Passages holds only those
// that the debate did not have, and Hits counts the others too.
type retrieval struct {
	Queries  []string  `json:"queries"`
	Hits     int       `json:"hits"`
	Passages []passage `json:"passages,omitempty"`
}

// retrieve looks up the question before the first round, and what is in dispute
// before each of the others.
func (s *sitting) retrieve(ctx context.Context, round int) error {
	step := roundStep(round) + "/retrieval"
	if _, done := s.journal.Lookup(step); done || len(s.spec.Corpora) == 0 {
		return nil
	}
	if s.Library == nil {
		return errors.New("the debate draws on corpora, and this worker has DELIBERA_VECTOR_STORE off")
	}
	found := retrieval{Queries: s.queries()}
	var rankings [][]corpus.Hit
	for _, query := range found.Queries {
		for _, c := range s.spec.Corpora {
			hits, err := s.search(ctx, step, c.ID, query)
			if err != nil {
				return fmt.Errorf("the Knowledge Keeper cannot search corpus %s: %w", c.ID, err)
			}
			rankings, found.Hits = append(rankings, hits), found.Hits+len(hits)
		}
	}
	found.Passages = newPassages(s.record.passages, rankings, s.spec.passagesPerRound())
	if err := run.Record(ctx, s.journal, modelstep.Entry(TypeRetrieval, step, round, llm.Bill{}), found); err != nil {
		return err
	}
	return s.catchUp()
}

// search waits out an outage, as a model call does.
func (s *sitting) search(ctx context.Context, step run.Step, id corpus.ID, query string) ([]corpus.Hit, error) {
	defer s.journal.Waiting(ctx, step, "")
	var backoff run.Backoff
	for start := time.Now(); ; {
		hits, err := s.Library.Search(ctx, s.tenant, id, query, topPassages)
		down := errors.Is(err, corpus.ErrUnavailable) || errors.Is(err, run.ErrUnavailable)
		if !down || time.Since(start) >= s.Patience {
			return hits, err
		}
		s.journal.Waiting(ctx, step, "Knowledge Keeper, backing off: "+err.Error())
		if !backoff.Wait(s.journal.Drain()) || ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(ctx), context.Cause(s.journal.Drain()))
		}
	}
}

// queries are the findings that were challenged, then the reasons on each side
// of a split vote, then the other findings, and then whatever members said.
func (s *sitting) queries() []string {
	var challenged, reasons, others, arguments []string
	for _, f := range s.record.pool.findings(s.spec.Council) {
		switch {
		case f.Ended():
		case len(f.ChallengedBy) > 0:
			challenged = append(challenged, f.Description)
		default:
			others = append(others, f.Description)
		}
	}
	var sides []council.Choice
	for _, speech := range s.record.finalists(s.spec.Council) {
		turn := speech.Answer
		if arguments = append(arguments, turn.Argument); !slices.Contains(sides, turn.vote()) {
			sides, reasons = append(sides, turn.vote()), append(reasons, cmp.Or(turn.Reason, turn.Argument))
		}
	}
	if len(sides) < 2 {
		reasons = nil
	}
	if len(s.record.Rounds) == 0 {
		arguments = []string{s.spec.Question}
	}
	var queries []string
	for _, text := range slices.Concat(challenged, reasons, others, arguments) {
		query := strings.TrimSpace(llm.Head(text, maxQueryTokens))
		if query != "" && len(queries) < maxQueries && !slices.Contains(queries, query) {
			queries = append(queries, query)
		}
	}
	return queries
}

// newPassages takes from the rankings in turn, because scores from different
// queries and corpora cannot be compared.
func newPassages(have []passage, rankings [][]corpus.Hit, limit int) []passage {
	all := slices.Clip(have)
	for rank := range topPassages {
		for _, hits := range rankings {
			if rank >= len(hits) || len(all)-len(have) == limit {
				continue
			}
			hit := hits[rank]
			if !slices.ContainsFunc(all, func(p passage) bool { return p.DocumentID == hit.DocumentID && p.Chunk == hit.Chunk }) {
				all = append(all, passage{ID: fmt.Sprintf("P%d", len(all)+1), DocumentID: hit.DocumentID, Title: hit.Title, Chunk: hit.Chunk})
			}
		}
	}
	return all[len(have):]
}

// retrievalWarnings name the rounds for which the Keeper found nothing.
func (t *Transcript) retrievalWarnings() []string {
	if len(t.fruitless) == 0 {
		return nil
	}
	return []string{"the Knowledge Keeper found nothing in the corpora for " + strings.Join(t.fruitless, ", ")}
}

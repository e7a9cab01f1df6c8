package debate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/corpus"
	"delibera/internal/engine/council"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// What the Knowledge Keeper fetches before one round.
const (
	maxQueries     = 3
	maxQueryTokens = 400
	minQueryTokens = 25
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
	// Passages is how many it had. It is nil in a debate that was stored before they were
	// counted, whose log does not say which were shown either.
	Passages *int `json:"passages,omitempty"`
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
	Queries []string `json:"queries"`
	// Input names the pieces of the input that were searched for too.
	Input    []string  `json:"input,omitempty"`
	Hits     int       `json:"hits"`
	Passages []passage `json:"passages,omitempty"`
}

// retrieve looks up the question and the input before the first round, and what is in
// dispute before each of the others.
func (r *runner) retrieve(ctx context.Context, round int) error {
	if len(r.spec.Corpora) == 0 {
		return nil
	}
	step := roundStep(round) + "/retrieval"
	_, err := run.Do(ctx, r.journal, run.NewEntry(TypeRetrieval, step).InRound(round), func() (retrieval, run.Usage, error) {
		found, err := r.searchAll(ctx, step)
		return found, run.Usage{}, err
	})
	if err != nil {
		return err
	}
	return r.catchUp()
}

// searchAll puts each query to each corpus.
func (r *runner) searchAll(ctx context.Context, step run.Step) (retrieval, error) {
	if r.Library == nil {
		return retrieval{}, &run.Wait{
			For: run.AnyOf(CorpusNeed + string(r.spec.Corpora[0].ID)), Cause: "the debate draws on corpora, and a worker has DELIBERA_VECTOR_STORE off",
		}
	}
	found := retrieval{Queries: r.queries()}
	var asked []hitList
	for _, query := range found.Queries {
		asked = append(asked, hitList{query: query, lines: sentencesOf(query)})
	}
	if len(r.transcript.Rounds) == 0 {
		for _, query := range inputQueries(r.source) {
			asked, found.Input = append(asked, hitList{query: query.text, lines: query.lines, ofInput: true}), append(found.Input, query.place)
		}
	}
	var lists []hitList
	for _, list := range asked {
		for _, c := range r.spec.Corpora {
			hits, err := r.searchToFit(ctx, step, c.ID, list.query, list.depth())
			if err != nil {
				return retrieval{}, fmt.Errorf("the Knowledge Keeper cannot search corpus %s: %w", c.ID, err)
			}
			list.corpus, list.hits = c.ID, hits
			lists, found.Hits = append(lists, list), found.Hits+len(hits)
		}
	}
	hits := inTurn(lists)
	if len(found.Input) > 0 {
		hits = bestFirst(lists, r.spec.passagesPerRound())
	}
	found.Passages = newPassages(r.transcript.passages, hits, r.spec.passagesPerRound())
	return found, nil
}

// searchToFit halves a query for as long as the embedding model finds it too long. Code and
// encoded data can take many more tokens than were estimated.
func (r *runner) searchToFit(ctx context.Context, step run.Step, id corpus.ID, query string, topK int) ([]corpus.Hit, error) {
	for {
		hits, err := r.search(ctx, step, id, query, topK)
		half := llm.Tokens(query) / 2
		if !errors.Is(err, corpus.ErrInvalid) || half < minQueryTokens {
			return hits, err
		}
		query = llm.Head(query, half)
	}
}

// CorpusNeed starts the name under which runs wait for a corpus.
const CorpusNeed = "corpus:"

// search meets an outage as a model call does.
func (r *runner) search(ctx context.Context, step run.Step, id corpus.ID, query string, topK int) ([]corpus.Hit, error) {
	caller := llm.Caller{Run: string(r.header.ID), Since: r.header.ID.Time(), Waiting: func(_, cause string) {
		if cause != "" {
			cause = "Knowledge Keeper, " + cause
		}
		r.journal.Waiting(ctx, step, cause)
	}}
	for {
		pass, err := r.Pauses.Admit(r.journal.Drain(), caller, CorpusNeed+string(id))
		if paused, ok := errors.AsType[*llm.Paused](err); ok {
			// The error may name the corpus, which is no other tenant's business.
			return nil, &run.Wait{For: run.AnyOf(paused.Names...), Cause: "the Knowledge Keeper cannot search", Detail: paused.Cause, Until: paused.Until}
		}
		if failure, ok := errors.AsType[llm.Failure](err); ok {
			return nil, errors.New(failure.Cause)
		}
		if err != nil {
			return nil, err
		}
		hits, err := r.searchOnce(ctx, pass, id, query, topK)
		if !errors.Is(err, errSearchAgain) {
			return hits, err
		}
	}
}

var errSearchAgain = errors.New("the corpus is paused")

func (r *runner) searchOnce(ctx context.Context, pass *llm.Pass, id corpus.ID, query string, topK int) ([]corpus.Hit, error) {
	defer pass.Close()
	hits, err := r.Library.Search(ctx, r.header.Tenant, id, query, topK)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil:
		pass.Answered()
	case pass.Failed(&llm.Error{Fault: searchFault(err), Message: err.Error()}):
		return nil, errSearchAgain
	}
	return hits, err
}

func searchFault(err error) llm.Fault {
	embedding, _ := errors.AsType[*llm.Error](err)
	switch {
	case errors.Is(err, corpus.ErrUnavailable), errors.Is(err, run.ErrUnavailable):
		return llm.Unavailable
	// A conflict is a worker with another embedding model or store than the corpus was made with.
	case errors.Is(err, corpus.ErrConflict), embedding != nil && embedding.Fault == llm.Denied:
		return llm.Denied
	default:
		return llm.Rejected
	}
}

// queries are the findings that were challenged, then the reasons on each side
// of a split vote, then the other findings, and then whatever members said.
func (r *runner) queries() []string {
	var challenged, reasons, others, arguments []string
	for _, f := range r.transcript.pool.findings(r.spec.Council) {
		switch {
		case f.Ended():
		case len(f.ChallengedBy) > 0:
			challenged = append(challenged, f.Description)
		default:
			others = append(others, f.Description)
		}
	}
	var sides []council.Choice
	for _, response := range r.transcript.lastAnswers(r.spec.Council) {
		turn := response.Answer
		arguments = append(arguments, turn.Argument)
		if !slices.Contains(sides, turn.vote()) {
			sides, reasons = append(sides, turn.vote()), append(reasons, cmp.Or(turn.Reason, turn.Argument))
		}
	}
	if len(sides) < 2 {
		reasons = nil
	}
	if len(r.transcript.Rounds) == 0 {
		arguments = []string{r.spec.Question}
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

// retrievalWarnings name the rounds for which the Keeper found nothing.
func (t *Transcript) retrievalWarnings() []string {
	if len(t.emptyRetrievals) == 0 {
		return nil
	}
	return []string{"the Knowledge Keeper found nothing in the corpora for " + strings.Join(t.emptyRetrievals, ", ")}
}

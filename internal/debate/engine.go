package debate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"delibera/internal/council"
	"delibera/internal/llm"
	"delibera/internal/run"
)

// The entries that a debate writes, besides those that end any run.
const (
	TypeTurn    run.EntryType = "turn"    // a seat's [Turn] in a round, or its abstention
	TypeAttempt run.EntryType = "attempt" // a model call that failed
	TypeRound   run.EntryType = "round"   // the close of a round
	TypeRanking run.EntryType = "ranking" // a seat's ballot on the answers to an open question
	TypeRuling  run.EntryType = "ruling"  // the chairman's [Ruling]
)

// Models answer calls. See [llm.Client.Ask].
type Models interface {
	Ask(ctx context.Context, call llm.Call) (llm.Answer, error)
}

// An Engine runs debates.
type Engine struct{ models Models }

// NewEngine returns an engine that asks the models.
func NewEngine(models Models) *Engine { return &Engine{models: models} }

// Run takes a debate from wherever its journal stands to its [Result].
func (e *Engine) Run(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error) {
	spec, err := DecodeSpec(claim.Spec)
	if err != nil {
		return nil, err
	}
	s := &sitting{models: e.models, id: claim.ID, spec: spec, journal: journal}
	for _, stage := range []func(context.Context) error{s.holdRounds, s.rankAnswers, s.hearChair} {
		if err := s.catchUp(); err != nil {
			return nil, err
		}
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	return run.Encode(Conclude(spec, s.record))
}

// A sitting is one worker's time with one debate. All that it knows of what has
// happened is in record, which it reads from the journal; so a sitting that
// resumes a debate is no different from one that began it.
type sitting struct {
	models  Models
	id      run.ID
	spec    Spec
	journal *run.Journal
	record  *Transcript
}

func (s *sitting) catchUp() (err error) {
	s.record, err = Read(s.journal.Entries())
	return err
}

// everySeat runs fn for all the seats at once, and reads what they wrote.
func (s *sitting) everySeat(fn func(council.Seat) error) error {
	if err := run.Each(s.spec.Council.Seats, fn); err != nil {
		return err
	}
	return s.catchUp()
}

func seatStep(prefix run.Step, role council.Role) run.Step {
	return prefix + "/seat/" + run.Step(url.PathEscape(string(role)))
}

// checkQuorum fails a debate in which too few seats spoke, naming each cause.
func checkQuorum[T any](c council.Council, when string, speeches map[council.Role]Speech[T]) error {
	var causes []string
	for _, role := range c.Roles() {
		if speech := speeches[role]; speech.Error != "" {
			causes = append(causes, fmt.Sprintf("%s (%s): %s", role, speech.Model, speech.Error))
		}
	}
	if spoke := len(c.Seats) - len(causes); spoke < c.Quorum() {
		return fmt.Errorf("no quorum in %s: %d of %d seats answered, and %d are needed. %s",
			when, spoke, len(c.Seats), c.Quorum(), strings.Join(causes, "; "))
	}
	return nil
}

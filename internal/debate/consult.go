package debate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"delibera/internal/council"
	"delibera/internal/llm"
	"delibera/internal/run"
)

// A Speech is the record of asking one seat for something: its answer, or the
// reason why it abstained.
type Speech[T any] struct {
	Role      council.Role `json:"role"`
	Model     string       `json:"model"`
	Simulated bool         `json:"simulated,omitzero"`
	Answer    T            `json:"answer,omitzero"`
	Error     string       `json:"error,omitempty"`
}

// A query is a step that asks a model.
type query[T any] struct {
	typ   run.EntryType
	step  run.Step
	round int
	role  council.Role
	// prompt builds a prompt of at most room tokens.
	prompt func(room int) llm.Prompt
	parse  func(object json.RawMessage) (T, error)
}

// consult makes sure that the query's step is in the journal. A member whose
// model fails abstains; a chairman cannot, and its failure is the run's.
func consult[T any](ctx context.Context, s *sitting, q query[T]) error {
	if _, done := s.journal.Lookup(q.step); done {
		return nil
	}
	attempts := &attempts{sitting: s, step: q.step, round: q.round, role: q.role}
	if err := attempts.load(); err != nil {
		return err
	}
	model := s.spec.Models[q.role]
	speech := Speech[T]{Role: q.role}
	answer, err := s.models.Ask(ctx, llm.Call{
		Model:       model,
		Prompt:      q.prompt(model.Room()),
		Temperature: s.spec.Temperature,
		Seed:        s.spec.random(q.step).Int32(),
		Label:       string(q.step),
		Order:       string(s.id),
		Accept: func(reply string) error {
			object, err := theObject(reply)
			if err == nil {
				speech.Answer, err = q.parse(object)
			}
			return err
		},
		Past:    attempts.failures,
		Halt:    s.journal.Drain(),
		Watcher: attempts,
	})

	failure, failed := errors.AsType[llm.Failure](err)
	switch {
	case failed && q.role == council.Chairman:
		return fmt.Errorf("the chairman failed: %w", failure)
	case failed:
		abstention := Speech[T]{Role: q.role, Model: failure.Model, Error: failure.Cause}
		return run.Record(ctx, s.journal, entry(q.typ, q.step, q.round, llm.Bill{}), abstention)
	case err != nil:
		// A drain, a cancellation or a lost lease is not the seat's failure.
		return err
	}
	speech.Model, speech.Simulated = answer.Model.String(), answer.Simulated
	return run.Record(ctx, s.journal, entry(q.typ, q.step, q.round, answer.Bill), speech)
}

func entry(typ run.EntryType, step run.Step, round int, bill llm.Bill) run.Entry {
	e := run.NewEntry(typ, step)
	e.Round = round
	e.Usage = run.Usage{InputTokens: bill.InputTokens, OutputTokens: bill.OutputTokens, Estimated: bill.Estimated}
	return e
}

// attempts keeps a step's failed attempts in the journal, with what they cost.
type attempts struct {
	*sitting
	step     run.Step
	round    int
	role     council.Role
	failures []llm.Failure
}

func (a *attempts) next() run.Step {
	return run.Step(fmt.Sprintf("%s/attempt/%d", a.step, len(a.failures)+1))
}

func (a *attempts) load() error {
	for {
		e, ok := a.journal.Lookup(a.next())
		if !ok {
			return nil
		}
		failure, err := run.Decode[llm.Failure](e)
		if err != nil {
			return err
		}
		a.failures = append(a.failures, failure)
	}
}

func (a *attempts) Failed(ctx context.Context, failure llm.Failure, bill llm.Bill) error {
	e := entry(TypeAttempt, a.next(), a.round, bill)
	a.failures = append(a.failures, failure)
	return run.Record(ctx, a.journal, e, failure)
}

func (a *attempts) Waiting(ctx context.Context, model llm.Model, cause string) {
	if cause != "" {
		cause = fmt.Sprintf("%s, %s, %s", a.role, model, cause)
	}
	a.journal.Waiting(ctx, a.step, cause)
}

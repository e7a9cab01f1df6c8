package debate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"delibera/internal/council"
	"delibera/internal/evidence"
	"delibera/internal/llm"
	"delibera/internal/run"
)

// A Speech is the record of asking one seat for something: its answer, or the
// reason why it abstained.
type Speech[T any] struct {
	Role      council.Role `json:"role"`
	Model     string       `json:"model"`
	Simulated bool         `json:"simulated,omitzero"`
	// Span is the part of the input that a reading was of.
	Span   evidence.Span `json:"span,omitzero"`
	Answer T             `json:"answer,omitzero"`
	Error  string        `json:"error,omitempty"`
}

// A query is a step that asks a model.
type query[T any] struct {
	typ   run.EntryType
	step  run.Step
	round int
	role  council.Role
	span  evidence.Span
	// prompt builds a prompt of at most room tokens. An [llm.Failure] from it
	// is the seat's, like one from the model.
	prompt func(room int) (llm.Prompt, error)
	parse  func(object json.RawMessage) (T, error)
}

// errNoRoom is a prompt that cannot be made any shorter.
var errNoRoom = errors.New("no room")

// consult returns the query's step, from the journal if it is there. A member
// whose model fails abstains; a chairman cannot, and its failure is the run's.
func consult[T any](ctx context.Context, s *sitting, q query[T]) (Speech[T], error) {
	if e, done := s.journal.Lookup(q.step); done {
		return run.Decode[Speech[T]](e)
	}
	speech := Speech[T]{Role: q.role, Span: q.span}
	answer, err := ask(ctx, s, q, func(reply string) error {
		// The caller's own schema may well ask for the caller's own words, and
		// nothing is decided by them.
		object, err := s.theObject(reply, q.typ == TypeOutput)
		if err == nil {
			speech.Answer, err = q.parse(object)
		}
		return err
	})
	failure, failed := errors.AsType[llm.Failure](err)
	switch {
	case failed && q.role == council.Chairman:
		return speech, fmt.Errorf("the chairman failed: %w", failure)
	case failed:
		speech = Speech[T]{Role: q.role, Span: q.span, Model: failure.Model, Error: failure.Cause}
	case err != nil:
		// A drain, a cancellation or a lost lease is not the seat's failure.
		return speech, err
	default:
		speech.Model, speech.Simulated = answer.Model.String(), answer.Simulated
	}
	return speech, run.Record(ctx, s.journal, entry(q.typ, q.step, q.round, answer.Bill), speech)
}

// ask calls the query's model. Our count of tokens is an estimate, so each time
// that the server finds the prompt too long, it is built again in half the room.
func ask[T any](ctx context.Context, s *sitting, q query[T], accept func(string) error) (llm.Answer, error) {
	attempts := &attempts{sitting: s, step: q.step, round: q.round, role: q.role}
	if err := attempts.load(); err != nil {
		return llm.Answer{}, err
	}
	model := s.spec.Models[q.role]
	for {
		overflows, since := attempts.overflows()
		room := model.Room() >> len(overflows)
		prompt, err := q.prompt(room)
		if len(overflows) > 0 && (errors.Is(err, errNoRoom) || err == nil && prompt.Tokens() > room) {
			return llm.Answer{}, overflows[len(overflows)-1]
		}
		if err != nil {
			return llm.Answer{}, err
		}
		answer, err := s.Models.Ask(ctx, llm.Call{
			Model: model, Prompt: prompt, Temperature: s.spec.Temperature, Seed: s.spec.random(q.step).Int32(),
			Label: string(q.step), Order: string(s.id),
			Accept: accept, Past: since, Halt: s.journal.Drain(), Watcher: attempts,
			Wrote: s.overhear(q.typ, q.round, q.role, len(attempts.failures)-len(since)),
		})
		if failure, failed := errors.AsType[llm.Failure](err); !failed || failure.Fault != llm.Overflow {
			return answer, err
		}
	}
}

func entry(typ run.EntryType, step run.Step, round int, bill llm.Bill) run.Entry {
	e := run.NewEntry(typ, step)
	e.Round = round
	e.Usage = run.Usage{InputTokens: bill.InputTokens, OutputTokens: bill.OutputTokens, CostUSD: bill.CostUSD, Estimated: bill.Estimated}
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

// overflows are the prompts that were too long, and since the failures of the
// present one.
func (a *attempts) overflows() (overflows, since []llm.Failure) {
	for _, failure := range a.failures {
		if since = append(since, failure); failure.Fault == llm.Overflow {
			overflows, since = append(overflows, failure), nil
		}
	}
	return overflows, since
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

// Package modelstep asks a model as a step of a run. Each failed attempt goes in
// the journal with what it cost, so that a worker which takes over repeats none.
// It imports no store and no transport.
package modelstep

import (
	"context"
	"errors"
	"fmt"

	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// TypeAttempt is the entry of a model call that failed. Its data is an [llm.Failure].
const TypeAttempt run.EntryType = "attempt"

// ErrNoRoom is a prompt that cannot be made any shorter.
var ErrNoRoom = errors.New("no room")

// Models answer calls. See [llm.Client.Ask].
type Models interface {
	Ask(ctx context.Context, call llm.Call) (llm.Answer, error)
}

// A Step is one thing to ask of a model.
type Step struct {
	Run   run.ID
	Name  run.Step
	Round int
	// Speaker is who is waiting, when a call is held up.
	Speaker string

	Model       llm.Model
	Temperature float64
	Seed        int32
	// Prompt builds a prompt of at most room tokens.
	Prompt func(room int) (llm.Prompt, error)
	// Accept and Wrote are those of an [llm.Call].
	Accept func(reply string) error
	Wrote  func(attempt int, text string)
}

// Ask returns the step's answer, for the caller to record. Our count of tokens is
// an estimate, so each time that the server finds the prompt too long, it is built
// again in half the room.
func Ask(ctx context.Context, models Models, journal *run.Journal, step Step) (llm.Answer, error) {
	attempts := &attempts{journal: journal, step: step}
	if err := attempts.load(); err != nil {
		return llm.Answer{}, err
	}
	for {
		overflows, since := attempts.overflows()
		room := step.Model.Room() >> len(overflows)
		prompt, err := step.Prompt(room)
		if len(overflows) > 0 && (errors.Is(err, ErrNoRoom) || err == nil && prompt.Tokens() > room) {
			return llm.Answer{}, overflows[len(overflows)-1]
		}
		if err != nil {
			return llm.Answer{}, err
		}
		call := llm.Call{
			Model: step.Model, Prompt: prompt, Temperature: step.Temperature, Seed: step.Seed,
			Label: string(journal.Path(step.Name)), Order: string(step.Run),
			Accept: step.Accept, Past: since, Halt: journal.Drain(), Watcher: attempts,
		}
		if earlier := len(attempts.failures) - len(since); step.Wrote != nil {
			call.Wrote = func(attempt int, text string) { step.Wrote(earlier+attempt, text) }
		}
		answer, err := models.Ask(ctx, call)
		if failure, failed := errors.AsType[llm.Failure](err); !failed || failure.Fault != llm.Overflow {
			return answer, err
		}
	}
}

// Entry is a new entry that carries a bill.
func Entry(typ run.EntryType, step run.Step, round int, bill llm.Bill) run.Entry {
	e := run.NewEntry(typ, step)
	e.Round = round
	e.Usage = run.Usage{InputTokens: bill.InputTokens, OutputTokens: bill.OutputTokens, CostUSD: bill.CostUSD, Estimated: bill.Estimated}
	return e
}

// attempts keeps a step's failed attempts in the journal.
type attempts struct {
	journal  *run.Journal
	step     Step
	failures []llm.Failure
}

func (a *attempts) next() run.Step {
	return run.Step(fmt.Sprintf("%s/attempt/%d", a.step.Name, len(a.failures)+1))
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
	e := Entry(TypeAttempt, a.next(), a.step.Round, bill)
	a.failures = append(a.failures, failure)
	return run.Record(ctx, a.journal, e, failure)
}

func (a *attempts) Waiting(ctx context.Context, model llm.Model, cause string) {
	if cause != "" {
		cause = fmt.Sprintf("%s, %s, %s", a.step.Speaker, model, cause)
	}
	a.journal.Waiting(ctx, a.step.Name, cause)
}

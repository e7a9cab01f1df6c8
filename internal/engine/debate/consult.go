package debate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"delibera/internal/engine/council"
	"delibera/internal/engine/evidence"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A Speech is the record of asking one seat for something: its answer, or the
// reason why it abstained.
type Speech[T any] struct {
	Role      council.Role `json:"role"`
	Model     string       `json:"model"`
	Simulated bool         `json:"simulated,omitzero"`
	// Saved estimates the tokens of input that the prompt left out for excerpts.
	Saved int `json:"saved,omitzero"`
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
	prompt func(room int) (fitted, error)
	parse  func(object json.RawMessage) (T, error)
}

// consult returns the query's step, from the journal if it is there. A member
// whose model fails abstains; a chairman cannot, and its failure is the run's.
func consult[T any](ctx context.Context, s *sitting, q query[T]) (Speech[T], error) {
	if e, done := s.journal.Lookup(q.step); done {
		return run.Decode[Speech[T]](e)
	}
	speech := Speech[T]{Role: q.role, Span: q.span}
	answer, err := modelstep.Ask(ctx, s.Models, s.journal, modelstep.Step{
		Run: s.id, Name: q.step, Round: q.round, Speaker: string(q.role),
		Model: s.spec.Models[q.role], Temperature: s.spec.Temperature, Seed: s.spec.random(q.step).Int32(),
		Wrote: s.overhear(q.typ, q.round, q.role),
		Prompt: func(room int) (llm.Prompt, error) {
			prompt, err := q.prompt(room)
			speech.Saved = prompt.saved
			return prompt.Prompt, err
		},
		Accept: func(reply string) error {
			// The caller's own schema may well ask for the caller's own words, and
			// nothing is decided by them.
			object, err := theObject(reply, s.echoes(q.span), q.typ == TypeOutput)
			if err == nil {
				speech.Answer, err = q.parse(object)
			}
			return err
		},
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
	return speech, run.Record(ctx, s.journal, modelstep.Entry(q.typ, q.step, q.round, answer.Bill), speech)
}

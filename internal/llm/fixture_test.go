package llm_test

import (
	"context"
	"errors"
	"iter"
	"testing"
	"time"

	"delibera/internal/llm"
)

const (
	latency     = time.Second // before each chunk
	callTimeout = 5 * time.Minute
	patience    = 15 * time.Minute
	vote        = `{"vote":"Reject"}`
)

// A step is what a provider does with one request.
type step struct {
	chunks []llm.Chunk
	err    error
	hang   bool
}

func says(text string) step {
	return step{chunks: []llm.Chunk{{Text: text}, {Stop: llm.StopDone, Usage: llm.Usage{InputTokens: 1000, OutputTokens: 100}}}}
}

func fails(status int) step {
	return step{err: &llm.Error{Fault: llm.FaultOf(status), Status: status, Message: "no"}}
}

// A script is a provider that takes its steps in turn, and repeats the last.
type script struct {
	steps    []step
	requests []llm.Request
	times    []time.Time
}

func (*script) Check(context.Context, string) error { return nil }

func (s *script) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	step := s.steps[min(len(s.requests), len(s.steps)-1)]
	s.requests, s.times = append(s.requests, req), append(s.times, time.Now())
	return func(yield func(llm.Chunk, error) bool) {
		for _, chunk := range step.chunks {
			time.Sleep(latency)
			if !yield(chunk, ctx.Err()) {
				return
			}
		}
		if step.hang {
			<-ctx.Done()
			yield(llm.Chunk{}, ctx.Err())
		} else if step.err != nil {
			yield(llm.Chunk{}, step.err)
		}
	}
}

// A fixture is one call, and its watcher. It is made inside a synctest bubble.
type fixture struct {
	main, spare *script
	policy      llm.Policy
	call        llm.Call

	accepted  string
	failures  []llm.Failure
	bills     []llm.Bill
	waits     []string
	failedErr error
}

func newFixture(t *testing.T, steps ...step) *fixture {
	t.Helper()
	f := &fixture{main: &script{steps: steps}, policy: llm.Policy{Timeout: callTimeout, Patience: patience}}
	f.call = llm.Call{
		Model: llm.Model{Provider: "main", Name: "big", ContextTokens: 8000, MaxOutputTokens: 1000, Price: &llm.Price{Input: 10, Output: 50}},
		Prompt: llm.Prompt{
			System:   "You sit on a council.",
			Messages: []llm.Message{{Role: llm.User, Text: "Should we buy the Northern Widget Company?"}},
			Schema:   llm.Schema{JSON: []byte(`{}`)},
		},
		Accept: func(reply string) error {
			objects, _ := llm.Objects(reply)
			if len(objects) != 1 {
				return errors.New("it is not one object")
			}
			f.accepted = string(objects[0])
			return nil
		},
		Halt:    t.Context(),
		Watcher: f,
	}
	return f
}

func (f *fixture) withFallback(steps ...step) *fixture {
	f.spare = &script{steps: steps}
	f.call.Model.Fallback = &llm.Model{Provider: "spare", Name: "small", ContextTokens: 4000, MaxOutputTokens: 500, Price: &llm.Price{Input: 1, Output: 2}}
	return f
}

func (f *fixture) ask(ctx context.Context) (llm.Answer, error) {
	return llm.NewClient(map[string]llm.Provider{"main": f.main, "spare": f.spare}, f.policy).Ask(ctx, f.call)
}

// haltAfter halts the call after a time, and returns the cause that it gives.
func (f *fixture) haltAfter(d time.Duration) error {
	cause := errors.New("draining")
	halt, stop := context.WithCancelCause(f.call.Halt)
	time.AfterFunc(d, func() { stop(cause) })
	f.call.Halt = halt
	return cause
}

func (f *fixture) Failed(_ context.Context, failure llm.Failure, bill llm.Bill) error {
	f.failures, f.bills = append(f.failures, failure), append(f.bills, bill)
	return f.failedErr
}

func (f *fixture) Waiting(_ context.Context, _ llm.Model, cause string) {
	f.waits = append(f.waits, cause)
}

func (f *fixture) faults() []llm.Fault {
	var faults []llm.Fault
	for _, failure := range f.failures {
		faults = append(faults, failure.Fault)
	}
	return faults
}

// A late provider follows its script until a time, and from then on answers.
type late struct {
	*script
	until time.Time
}

func (l *late) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if time.Now().After(l.until) {
		l.steps = []step{says(vote)}
	}
	return l.script.Stream(ctx, req)
}

package llm_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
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
	delay  time.Duration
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
	steps []step
	// mendedAt, if set, is when it leaves its steps and answers.
	mendedAt time.Time

	mu       sync.Mutex
	requests []llm.Request
	times    []time.Time
}

func (*script) Check(context.Context, string) error { return nil }

func (s *script) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	s.mu.Lock()
	defer s.mu.Unlock()
	step := s.steps[min(len(s.requests), len(s.steps)-1)]
	if !s.mendedAt.IsZero() && time.Now().After(s.mendedAt) {
		step = says(vote)
	}
	s.requests, s.times = append(s.requests, req), append(s.times, time.Now())
	return func(yield func(llm.Chunk, error) bool) {
		time.Sleep(step.delay)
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
	provider    llm.Provider // stands in for main, if set
	policy      llm.Policy
	pauses      *llm.Pauses
	call        llm.Call

	mu        sync.Mutex
	accepted  string
	failures  []llm.Failure
	bills     []llm.Bill
	waits     []string
	failedErr error
}

func newFixture(t *testing.T, steps ...step) *fixture {
	t.Helper()
	f := &fixture{main: &script{steps: steps}, policy: llm.Policy{Timeout: callTimeout}}
	f.pauses = llm.NewPauses(llm.PausePolicy{Patience: patience, AwaitOperator: true})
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

func (f *fixture) client() *llm.Client {
	policy := f.policy
	policy.Pauses = f.pauses
	return llm.NewClient(map[string]llm.Provider{"main": cmp.Or(f.provider, llm.Provider(f.main)), "spare": f.spare}, policy)
}

func (f *fixture) ask(ctx context.Context) (llm.Answer, error) { return f.queued(ctx, f.call) }

// queued makes a call as the queue would: again and again, for as long as it is set aside.
func (f *fixture) queued(ctx context.Context, call llm.Call) (llm.Answer, error) {
	log := &callLog{fixture: f, past: call.Past}
	for call.Watcher = log; ; time.Sleep(time.Second / 4) {
		call.Past = log.past
		answer, err := f.client().Ask(ctx, call)
		paused, ok := errors.AsType[*llm.Paused](err)
		if !ok {
			return answer, err
		}
		if left := time.Until(paused.Until); left > 0 && left < time.Second {
			time.Sleep(left - time.Second/4)
		}
	}
}

// A callLog keeps one call's failures, as a run's journal does.
type callLog struct {
	*fixture
	past []llm.Failure
}

func (l *callLog) Failed(ctx context.Context, failure llm.Failure, bill llm.Bill) error {
	l.past = append(slices.Clip(l.past), failure)
	return l.fixture.Failed(ctx, failure, bill)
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
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures, f.bills = append(f.failures, failure), append(f.bills, bill)
	return f.failedErr
}

func (f *fixture) Waiting(_ context.Context, _ llm.Model, cause string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.waits = append(f.waits, cause)
}

func (f *fixture) faults() []llm.Fault {
	var faults []llm.Fault
	for _, failure := range f.failures {
		faults = append(faults, failure.Fault)
	}
	return faults
}

package llm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// A Policy bounds the time that a call may take, and how many run at once.
type Policy struct {
	// Timeout is the longest that one attempt may run.
	Timeout time.Duration
	// Patience is how long a call waits for a provider that is unavailable.
	Patience time.Duration
	// Permits is asked before each attempt. Nil sets no limit.
	Permits Permits
}

// A Client asks models under the one retry policy.
type Client struct {
	providers map[string]Provider
	policy    Policy
}

// NewClient returns a client of the providers, by name.
func NewClient(providers map[string]Provider, policy Policy) *Client {
	return &Client{providers: providers, policy: policy}
}

// Ask makes attempts until one is accepted. When the models are given up, the
// error is a [Failure]. Any other error comes from ctx, the call's Halt, its
// Watcher or the permits, and says nothing about the model.
func (c *Client) Ask(ctx context.Context, call Call) (Answer, error) {
	halt, stop := context.WithCancelCause(call.Halt)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	call.Halt = halt

	past := history(call.Past)
	var down outage
	for number := len(past) + 1; ; number++ {
		models := past.candidates(call.Model)
		if len(models) == 0 {
			return Answer{}, past.finalFailure()
		}
		if halt.Err() != nil {
			return Answer{}, context.Cause(halt)
		}
		model := down.pick(models)
		asked := time.Now()
		release, err := c.permit(ctx, call, model)
		if err != nil {
			return Answer{}, err
		}
		// Time spent waiting for a permit says nothing about the provider, so it does not count as
		// outage.
		down.since = down.since.Add(time.Since(asked))
		answer, reply, err := func() (Answer, string, error) {
			defer release() // even on a panic, or the permit would be renewed for ever
			return c.attempt(ctx, call, number, model, past)
		}()
		var fault *Error
		if !errors.As(err, &fault) {
			return answer, err
		}

		failure := Failure{Model: model.String(), Fault: fault.Fault, Cause: fault.Error(), Reply: reply}
		if fault.Fault == Unavailable {
			if delay, ok := down.next(fault, len(models), c.policy.Patience); ok {
				pause(ctx, call, model, delay, failure.Cause)
				continue
			}
			failure.Cause = fmt.Sprintf("still unavailable after %s: %s", c.policy.Patience, failure.Cause)
		} else {
			down = outage{}
		}
		if err := call.Watcher.Failed(ctx, failure, answer.Bill); err != nil {
			return Answer{}, err
		}
		past = append(past, failure)
		if n := past.count(model, Broken); fault.Fault == Broken && n < Broken.tries() {
			pause(ctx, call, model, backoff(n), failure.Cause)
		}
	}
}

// An outage is a run of attempts that found no provider available.
type outage struct {
	since    time.Time
	attempts int
}

// pick gives the best model two tries, so that one 429 does not change who
// answers, and then takes the models in turn.
func (o *outage) pick(models []Model) Model {
	return models[max(0, o.attempts-1)%len(models)]
}

// next returns the wait before another attempt, and false once the outage has outlasted patience.
func (o *outage) next(fault *Error, models int, patience time.Duration) (time.Duration, bool) {
	o.attempts++
	if o.attempts == 1 {
		o.since = time.Now()
	}
	left := patience - time.Since(o.since)
	delay := backoff(o.attempts)
	// Retry-After is ignored until every fallback has been tried, since they may answer at once.
	if models == 1 || o.attempts > models {
		delay += fault.RetryAfter
	}
	return min(delay, left), left > 0
}

// backoff doubles from half a second to a ceiling. The jitter keeps the seats
// that failed together from coming back together.
func backoff(attempts int) time.Duration {
	const first, ceiling = 500 * time.Millisecond, 15 * time.Second
	limit := min(first<<min(attempts-1, 8), ceiling)
	return limit/2 + rand.N(limit/2)
}

func pause(ctx context.Context, call Call, model Model, delay time.Duration, cause string) {
	call.Watcher.Waiting(ctx, model, "backing off: "+cause)
	defer call.Watcher.Waiting(ctx, model, "")
	select {
	case <-time.After(delay):
	case <-call.Halt.Done():
	}
}

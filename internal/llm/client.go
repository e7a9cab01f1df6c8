package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Policy bounds the time that a call may take, and how many run at once.
type Policy struct {
	// Timeout is the longest that one attempt may run, and StallTimeout the longest that its
	// server may be silent. A zero StallTimeout is no limit.
	Timeout, StallTimeout time.Duration
	// Pauses is the record of outages. With nil, no call waits for one.
	Pauses *Pauses
	// Permits and then Rates are asked before each attempt. Nil sets no limit.
	Permits Permits
	Rates   Rates
}

// A Client asks models under the one retry policy.
type Client struct {
	providers map[string]Provider
	policy    Policy
}

// NewClient returns a client of the providers, by name.
func NewClient(providers map[string]Provider, policy Policy) *Client {
	if policy.Pauses == nil {
		policy.Pauses = NewPauses(PausePolicy{})
	}
	return &Client{providers: providers, policy: policy}
}

// Ask makes attempts until one is accepted. When the models are given up, the
// error is a [Failure], and when they must be waited for it is [Paused]. Any other
// error comes from ctx, the call's Halt, its Watcher or the permits, and says nothing
// about the model.
func (c *Client) Ask(ctx context.Context, call Call) (Answer, error) {
	halt, stop := context.WithCancelCause(call.Halt)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	call.Halt = halt

	past := history(call.Past)
	for number := len(past) + 1; ; number++ {
		models := past.candidates(call)
		if len(models) == 0 {
			return Answer{}, past.finalFailure()
		}
		if err := call.reserve(past, models); err != nil {
			return Answer{}, err
		}
		answer, err := c.try(ctx, call, number, models, past)
		if errors.Is(err, errOutage) {
			continue
		}
		failure, failed := errors.AsType[Failure](err)
		if !failed {
			return answer, err
		}
		if err := call.Watcher.Failed(ctx, failure, answer.Bill); err != nil {
			return Answer{}, err
		}
		past = append(past, failure)
		if n := past.count(answer.Model, Broken); failure.Fault == Broken && n < Broken.tries() {
			wait := delay{name: failure.Model, cause: "backing off: " + failure.Cause, until: time.Now().Add(backoff(n))}
			wait.wait(halt, call.caller(ctx, models))
		}
	}
}

// errOutage is an attempt that cost nothing and does not count, because its model is paused.
var errOutage = errors.New("the model is paused")

// try makes an attempt at the best of the models that is not paused. With a [Failure], the answer
// still has its bill.
func (c *Client) try(ctx context.Context, call Call, number int, models []Model, past history) (Answer, error) {
	pass, err := c.admit(ctx, call, models)
	if err != nil {
		return Answer{}, err
	}
	defer pass.Close()
	model := modelNamed(models, pass.Name)
	release, err := c.permit(ctx, call, model)
	if err != nil {
		return Answer{}, err
	}
	defer release() // even on a panic, or the permit would be renewed for ever
	settle, err := c.reserve(ctx, call, model, past)
	if err != nil {
		return Answer{}, err
	}
	if pass.Stale() {
		settle(Bill{})
		return Answer{}, errOutage
	}

	if pass.afterBreaks {
		settle(Bill{})
		return Answer{}, c.probeCheaply(ctx, call, pass, model)
	}

	answer, reply, err := c.attempt(ctx, call, pass, number, model, past)
	settle(answer.Bill)
	fault, failed := errors.AsType[*Error](err)
	if !failed {
		return answer, err
	}
	// An attempt that was billed always counts, so that no outage costs without limit.
	if pass.Failed(fault.shared(call.Prompt)) && answer.Bill == (Bill{}) {
		return Answer{}, errOutage
	}
	limit := past.request(call, model).MaxOutputTokens
	return answer, Failure{Model: pass.Name, Fault: fault.Fault, Cause: fault.Error(), Limit: limit, Reply: reply}
}

// admit chooses among the models whose providers this worker has. If it cannot go on, another worker
// may be able to with any of them.
func (c *Client) admit(ctx context.Context, call Call, models []Model) (*Pass, error) {
	var all, here []string
	for _, model := range models {
		all = append(all, model.String())
		if c.providers[model.Provider] != nil {
			here = append(here, model.String())
		}
	}
	if len(here) == 0 {
		cause := fmt.Sprintf("a worker has no provider named %q: give the API and the workers the same provider settings", models[0].Provider)
		if !c.policy.Pauses.policy.AwaitOperator {
			return nil, Failure{Model: all[0], Fault: Denied, Cause: cause}
		}
		return nil, &Paused{Names: all, Cause: cause}
	}
	pass, err := c.policy.Pauses.Admit(call.Halt, call.caller(ctx, models), here...)
	if paused, ok := errors.AsType[*Paused](err); ok {
		paused.Names = all
	}
	return pass, err
}

func (c Call) caller(ctx context.Context, models []Model) Caller {
	return Caller{Run: c.Order, Since: c.Since, Waiting: func(name, cause string) { c.Watcher.Waiting(ctx, modelNamed(models, name), cause) }}
}

func modelNamed(models []Model, name string) Model {
	return models[slices.IndexFunc(models, func(m Model) bool { return m.String() == name })]
}

package llm

import "context"

// Permits limit how many attempts a provider is sent at once.
type Permits interface {
	// Acquire returns when an attempt may start, or with an error when ctx is done. Tenants take
	// turns, and within one the lowest order goes first. If it has to wait, it first calls
	// waiting, on the caller's goroutine.
	Acquire(ctx context.Context, provider, tenant, order string, waiting func()) (release func(), err error)
}

// Rates limit how many requests and tokens a provider is sent in a minute.
type Rates interface {
	// Reserve returns when a request of about this many tokens may be sent, or with an error
	// when ctx is done. If it has to wait, it first calls waiting, on the caller's goroutine.
	// Settle corrects the count to the tokens that the request took, and does not block.
	Reserve(ctx context.Context, provider string, tokens int, waiting func()) (settle func(tokens int), err error)
}

// permit waits for the right to make one attempt.
func (c *Client) permit(ctx context.Context, call Call, model Model) (release func(), err error) {
	if c.policy.Permits == nil {
		return func() {}, nil
	}
	waited := false
	release, err = c.policy.Permits.Acquire(call.Halt, model.Provider, call.Tenant, call.Order, func() {
		waited = true
		call.Watcher.Waiting(ctx, model, "waiting for a permit")
	})
	if waited {
		call.Watcher.Waiting(ctx, model, "")
	}
	if call.Halt.Err() == nil {
		return release, err
	}
	if err == nil {
		release() // the permit was granted just as the call was halted
	}
	return nil, context.Cause(call.Halt)
}

// reserve waits until the provider's rate allows one attempt. It reserves no room for thinking, which
// would let few calls through and is mostly unused: settle counts what the attempt was billed.
func (c *Client) reserve(ctx context.Context, call Call, model Model, past history) (settle func(Bill), err error) {
	if c.policy.Rates == nil {
		return func(Bill) {}, nil
	}
	req, waited := past.request(call, model), false
	correct, err := c.policy.Rates.Reserve(call.Halt, model.Provider, req.Tokens()+min(req.MaxOutputTokens, model.MaxOutputTokens), func() {
		waited = true
		call.Watcher.Waiting(ctx, model, "waiting for the rate limit")
	})
	if waited {
		call.Watcher.Waiting(ctx, model, "")
	}
	if call.Halt.Err() != nil {
		if err == nil {
			correct(0)
		}
		return nil, context.Cause(call.Halt)
	}
	return func(bill Bill) {
		// An attempt that was cancelled has no bill, so its estimate stands.
		if ctx.Err() == nil {
			correct(bill.InputTokens + bill.OutputTokens)
		}
	}, err
}

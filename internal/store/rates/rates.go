// Package rates limits how many requests and tokens each provider is sent in a minute by all workers
// together. Redis keeps a log of the last minute, by its own clock. It imports only store and run.
package rates

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/store"
)

// Minute is how long a request counts. The extra second allows for the time that it takes to reach the
// provider, whose own minute starts then.
const Minute = time.Minute + time.Second

// A Limit is the most that a provider is sent in a minute. Zero is no limit.
type Limit struct{ Requests, Tokens int }

// A Limiter is one worker's access to the limits.
type Limiter struct {
	lines map[string]*line // by provider; only those with a limit
}

// New returns a limiter that counts each request for the length of minute, which is [Minute] outside
// tests. A provider that is not in limits has no limit.
func New(db *store.DB, limits map[string]Limit, minute time.Duration, log *zap.Logger) *Limiter {
	l := &Limiter{lines: map[string]*line{}}
	for provider, limit := range limits {
		if limit != (Limit{}) {
			l.lines[provider] = newLine(newLedger(db, provider, limit, minute), log.With(zap.String("provider", provider)))
		}
	}
	return l
}

// Reserve waits until the minute has room for a request of about this many tokens. It calls waiting, at
// most once, when it learns that there is none or that Redis is unavailable. Settle corrects the count
// to the tokens that the request took, and does not block.
func (l *Limiter) Reserve(ctx context.Context, provider string, tokens int, waiting func()) (settle func(tokens int), err error) {
	line, limited := l.lines[provider]
	if !limited {
		return func(int) {}, nil
	}
	req := newRequest(tokens)
	if err := line.wait(ctx, req, sync.OnceFunc(waiting)); err != nil {
		return nil, err
	}
	return func(took int) {
		if line.ledger.limit.Tokens > 0 && took != tokens {
			go line.settle(context.WithoutCancel(ctx), req, took)
		}
	}, nil
}

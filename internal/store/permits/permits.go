// Package permits limits how many calls each provider gets at once from all
// workers together. A permit is a lease in Redis, so a worker that dies gives
// its own back. It imports store and run, and knows nothing of models.
package permits

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/store"
)

// A Pool is one worker's access to the permits.
type Pool struct {
	lines map[string]*line // by provider; only those with a limit
}

// New returns the pool of a worker, whose name no other process may share. A
// provider that is not in limits, or has 0 there, has no limit.
func New(db *store.DB, owner string, limits map[string]int, lease time.Duration, log *zap.Logger) *Pool {
	p := &Pool{lines: map[string]*line{}}
	for provider, limit := range limits {
		if limit > 0 {
			p.lines[provider] = &line{
				ledger: newLedger(db, provider, owner, lease),
				book:   newBook(owner),
				limit:  limit,
				period: lease / renewalsPerLease,
				log:    log.With(zap.String("provider", provider)),
			}
		}
	}
	return p
}

// Run obtains, renews and returns permits until ctx is done. Nothing is granted
// without it, so it must outlast the worker's drain.
func (p *Pool) Run(ctx context.Context) error {
	var wg sync.WaitGroup
	for _, l := range p.lines {
		wg.Go(func() { l.run(ctx) })
	}
	<-ctx.Done()
	wg.Wait()
	return nil
}

// Acquire waits for a permit, behind every lower order. It calls waiting, at
// most once, when it learns that none is free or that Redis cannot be asked.
// Release does not block, and may be called again.
func (p *Pool) Acquire(ctx context.Context, provider, order string, waiting func()) (release func(), err error) {
	l, limited := p.lines[provider]
	if !limited {
		return func() {}, nil
	}
	t := l.book.open(order)
	defer func() {
		if release == nil {
			l.book.release(t)
		}
	}()
	for delayed := t.delayed; ; delayed = nil {
		select {
		case <-t.granted:
			return sync.OnceFunc(func() { l.book.release(t) }), nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-delayed:
			waiting()
		}
	}
}

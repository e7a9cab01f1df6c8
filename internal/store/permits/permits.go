// Package permits limits how many calls each provider gets at once from all workers together.
// A permit is a lease in Redis, so a dead worker's permits expire. It imports only store and
// run.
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
	syncers map[string]*syncer // by provider; only those with a limit
}

// New returns the pool of a worker, whose name no other process may share. A
// provider that is not in limits, or has 0 there, has no limit.
func New(db *store.DB, owner string, limits map[string]int, lease time.Duration, log *zap.Logger) *Pool {
	p := &Pool{syncers: map[string]*syncer{}}
	for provider, limit := range limits {
		if limit > 0 {
			p.syncers[provider] = &syncer{
				semaphore: newSemaphore(db, provider, owner, lease),
				tickets:   newTicketSet(owner),
				limit:     limit,
				period:    lease / renewalsPerLease,
				log:       log.With(zap.String("provider", provider)),
			}
		}
	}
	return p
}

// Run obtains, renews and returns permits until ctx is done. Nothing is granted
// without it, so it must outlast the worker's drain.
func (p *Pool) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, s := range p.syncers {
		wg.Go(func() { s.run(ctx) })
	}
	<-ctx.Done()
	wg.Wait()
}

// Acquire waits for a permit. Tenants take turns, and a tenant's callers are served by their
// order strings, the lowest first. It calls waiting, at most once, when it learns that no permit
// is free or that Redis is unavailable. Release does not block, and may be called again.
func (p *Pool) Acquire(ctx context.Context, provider, tenant, order string, waiting func()) (release func(), err error) {
	s, limited := p.syncers[provider]
	if !limited {
		return func() {}, nil
	}
	t := s.tickets.open(tenant, order)
	defer func() {
		if release == nil {
			s.tickets.release(t)
		}
	}()
	for delayed := t.delayed; ; delayed = nil {
		select {
		case <-t.granted:
			return sync.OnceFunc(func() { s.tickets.release(t) }), nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-delayed:
			waiting()
		}
	}
}

package inflight

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"delibera/internal/queue/run"
)

// A pool is a number of bytes, of which one tenant may hold two thirds. A tenant's requests wait in
// its own line first, so they do not stand in front of other tenants'.
type pool struct {
	node       *semaphore.Weighted
	tenantSize int64

	mu      sync.Mutex
	tenants map[run.Tenant]*part
}

// A part is one tenant's. It exists while the tenant holds or waits for any bytes.
type part struct {
	*semaphore.Weighted
	wanted int64
}

func newPool(size int64) *pool {
	return &pool{node: semaphore.NewWeighted(size), tenantSize: max(1, size/3*2), tenants: map[run.Tenant]*part{}}
}

func (p *pool) acquire(ctx context.Context, tenant run.Tenant, bytes int64) bool {
	return p.take(tenant, bytes, func(s *semaphore.Weighted) bool { return s.Acquire(ctx, bytes) == nil })
}

func (p *pool) tryAcquire(tenant run.Tenant, bytes int64) bool {
	return p.take(tenant, bytes, func(s *semaphore.Weighted) bool { return s.TryAcquire(bytes) })
}

// take gets the bytes from both the tenant's part and the node, or from neither.
func (p *pool) take(tenant run.Tenant, bytes int64, get func(*semaphore.Weighted) bool) bool {
	own := p.want(tenant, bytes)
	if get(own) {
		if get(p.node) {
			return true
		}
		own.Release(bytes)
	}
	p.want(tenant, -bytes)
	return false
}

func (p *pool) release(tenant run.Tenant, bytes int64) {
	if bytes > 0 {
		p.node.Release(bytes)
		p.want(tenant, -bytes).Release(bytes)
	}
}

// want changes the bytes that a tenant holds or waits for, and returns its semaphore.
func (p *pool) want(tenant run.Tenant, change int64) *semaphore.Weighted {
	p.mu.Lock()
	defer p.mu.Unlock()
	own, ok := p.tenants[tenant]
	if !ok {
		own = &part{Weighted: semaphore.NewWeighted(p.tenantSize)}
		p.tenants[tenant] = own
	}
	own.wanted += change
	if own.wanted == 0 {
		delete(p.tenants, tenant)
	}
	return own.Weighted
}

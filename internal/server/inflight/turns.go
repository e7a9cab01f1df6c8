package inflight

import (
	"context"

	"delibera/internal/queue/run"
)

// Turns lets a node do two of some costly task at once, each for another tenant.
type Turns struct{ pool *pool }

// NewTurns returns turns of which none is taken.
func NewTurns() Turns { return Turns{newPool(2)} }

// Take waits for a turn, which lasts until done is called.
func (t Turns) Take(ctx context.Context, tenant run.Tenant) (done func(), err error) {
	if !t.pool.acquire(ctx, tenant, 1) {
		return nil, context.Cause(ctx)
	}
	return func() { t.pool.release(tenant, 1) }, nil
}

package inflight

import (
	"context"

	"delibera/internal/queue/run"
)

// Slots let a node do two costly tasks at once. One tenant never holds both.
type Slots struct{ pool *pool }

// NewSlots returns slots that are all free.
func NewSlots() Slots { return Slots{newPool(2)} }

// Take waits for a slot, which is held until done is called.
func (s Slots) Take(ctx context.Context, tenant run.Tenant) (done func(), err error) {
	if !s.pool.acquire(ctx, tenant, 1) {
		return nil, context.Cause(ctx)
	}
	return func() { s.pool.release(tenant, 1) }, nil
}

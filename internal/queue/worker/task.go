package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"delibera/internal/queue/run"
)

var errLeaseEnded = errors.New("the lease could not be renewed")

// A hold is a lease that this worker is working under.
type hold struct {
	lease run.Lease
	stop  context.CancelCauseFunc
	// cause is why the run was stopped, or nil.
	cause func() error
	// claimed is guarded by the mutex of leases. Until it is set, the store
	// may not know the token, and a renewal would find it revoked.
	claimed bool

	mu sync.Mutex
	// deadline is just before another worker may take the run.
	deadline time.Time
	// expiry stops the run's open calls at the deadline.
	expiry *time.Timer
}

// newHold also returns the run's context, which ends with the hold.
func newHold(work context.Context, job run.Job, deadline time.Time) (context.Context, *hold) {
	ctx, stop := context.WithCancelCause(work)
	return ctx, &hold{
		lease:    run.Lease{Job: job, Token: rand.Text()},
		stop:     stop,
		cause:    func() error { return context.Cause(ctx) },
		deadline: deadline,
		expiry:   time.AfterFunc(time.Until(deadline), func() { stop(errLeaseEnded) }),
	}
}

// extend moves the deadline, unless the hold has ended.
func (h *hold) extend(deadline time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.expiry.Stop() {
		h.deadline = deadline
		h.expiry.Reset(time.Until(deadline))
	}
}

// check stops the run if the deadline has passed. The timer is not enough: a
// process that was frozen may read an old reply, and start a call on the
// strength of it, before its timers fire.
func (h *hold) check() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !time.Now().Before(h.deadline) {
		h.stop(errLeaseEnded)
	}
}

// disarm stops the timer for good.
func (h *hold) disarm() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.expiry.Stop()
}

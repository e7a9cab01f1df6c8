package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"delibera/internal/queue/run"
)

var errLeaseEnded = errors.New("the lease could not be renewed")

// A task is a run that this worker is running under a lease. The goroutine in execute owns it.
// The renewal loop extends it, and that loop, the signal listener or its own timer may stop
// it.
type task struct {
	lease run.Lease
	stop  context.CancelCauseFunc

	mu sync.Mutex
	// deadline is just before another worker may take the run.
	deadline time.Time
	// expiry stops the run's open calls at the deadline.
	expiry *time.Timer
}

// newTask also returns the run's context, which ends when the task is stopped.
func newTask(work context.Context, lease run.Lease, deadline time.Time) (context.Context, *task) {
	ctx, stop := context.WithCancelCause(work)
	return ctx, &task{
		lease:    lease,
		stop:     stop,
		deadline: deadline,
		expiry:   time.AfterFunc(time.Until(deadline), func() { stop(errLeaseEnded) }),
	}
}

// extend moves the deadline, unless it has already passed or the task has ended.
func (t *task) extend(deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expiry.Stop() {
		t.deadline = deadline
		t.expiry.Reset(time.Until(deadline))
	}
}

// checkDeadline stops the run if the deadline has passed. The timer is not enough: a process
// that was frozen may read an old reply and start a model call before its timers fire.
func (t *task) checkDeadline() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !time.Now().Before(t.deadline) {
		t.stop(errLeaseEnded)
	}
}

// stopTimer cancels the deadline of a task that has ended.
func (t *task) stopTimer() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expiry.Stop()
}

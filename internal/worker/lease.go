package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/run"
)

var errLeaseEnded = errors.New("the lease could not be renewed")

// A hold is a lease that this worker is working under.
type hold struct {
	lease run.Lease
	stop  context.CancelCauseFunc
	// cause is why the run was stopped, or nil.
	cause func() error
	// expiry stops the run's calls just before another worker may take it.
	expiry *time.Timer
	// claimed is guarded by the mutex of leases. Until it is set, the store
	// may not know the token, and a renewal would find it revoked.
	claimed bool
}

// leases are the holds, by token.
type leases struct {
	mu   sync.Mutex
	held map[string]*hold
}

func (l *leases) add(h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[h.lease.Token] = h
}

func (l *leases) confirm(h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h.claimed = true
}

func (l *leases) remove(h *hold) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, h.lease.Token)
	h.expiry.Stop()
}

// all returns the holds that are claimed.
func (l *leases) all() []*hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(l.held)), func(h *hold) bool { return !h.claimed })
}

// running reports whether the worker is at work on the job now.
func (l *leases) running(job run.Job) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.held {
		if h.lease.Job == job && h.cause() == nil {
			return true
		}
	}
	return false
}

func (l *leases) stopRun(id run.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.held {
		if h.lease.Run == id {
			h.stop(run.ErrFenced)
		}
	}
}

// term is how long the worker trusts a lease from the moment it asked for it.
// The margin lets its calls close before the next owner's open.
func (w *Worker) term() time.Duration { return w.opts.StalledAfter * 9 / 10 }

// renewLeases renews all holds in one call, three times a lease.
func (w *Worker) renewLeases(ctx context.Context) {
	every := w.opts.StalledAfter / 3
	var backoff run.Backoff
	for wait := every; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		err := w.renew(ctx, every)
		if err == nil {
			backoff.Reset()
			wait = every
			continue
		}
		if backoff.First() && ctx.Err() == nil {
			w.log.Warn("cannot renew leases; retrying", zap.Error(err))
		}
		wait = min(backoff.Next(), every/4)
	}
}

func (w *Worker) renew(ctx context.Context, timeout time.Duration) error {
	holds := w.leases.all()
	if len(holds) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	batch := make([]run.Lease, len(holds))
	for i, h := range holds {
		batch[i] = h.lease
	}
	asked := time.Now()
	revoked, err := w.queue.Renew(ctx, batch)
	if err != nil {
		return err
	}
	for _, h := range holds {
		if slices.Contains(revoked, h.lease.Token) {
			h.stop(run.ErrFenced)
		} else if h.expiry.Stop() {
			h.expiry.Reset(w.term() - time.Since(asked))
		}
	}
	return nil
}

package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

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
	h.disarm()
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

// deadline is until when the worker trusts a lease that it asks for now.
// The margin lets its calls close before the next owner's open.
func (w *Worker) deadline() time.Time { return time.Now().Add(w.opts.StalledAfter * 9 / 10) }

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
	deadline := w.deadline()
	revoked, err := w.queue.Renew(ctx, batch)
	if err != nil {
		return err
	}
	for _, h := range holds {
		if slices.Contains(revoked, h.lease.Token) {
			h.stop(run.ErrFenced)
		} else {
			h.extend(deadline)
		}
	}
	return nil
}

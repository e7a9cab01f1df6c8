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

// A taskSet is the worker's current tasks. Any goroutine may use it.
type taskSet struct {
	mu      sync.Mutex
	byToken map[string]*task
	// cancelled has the runs that were cancelled while claims were on their way. It is nil at other times.
	cancelled map[run.ID]bool
}

// expect says that tasks may soon be added, and settle that they have been.
func (s *taskSet) expect() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelled = map[run.ID]bool{}
}

func (s *taskSet) settle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancelled = nil
}

func (s *taskSet) add(t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byToken[t.lease.Token] = t
	if s.cancelled[t.lease.Run] {
		t.stop(run.ErrFenced)
	}
}

func (s *taskSet) remove(t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byToken, t.lease.Token)
	t.stopTimer()
}

func (s *taskSet) all() []*task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byToken))
}

func (s *taskSet) stopRun(id run.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cancelled != nil {
		s.cancelled[id] = true
	}
	for _, t := range s.byToken {
		if t.lease.Run == id {
			t.stop(run.ErrFenced)
		}
	}
}

// deadline is when the worker stops trusting a lease that it asks for now. The margin lets it
// close its calls before another worker can take the run.
func (w *Worker) deadline() time.Time { return time.Now().Add(w.opts.StalledAfter * 9 / 10) }

// renewLeases renews all leases in one call, three times within the length of a lease.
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
	tasks := w.tasks.all()
	if len(tasks) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	batch := make([]run.Lease, len(tasks))
	for i, t := range tasks {
		batch[i] = t.lease
	}
	deadline := w.deadline()
	revoked, err := w.queue.Renew(ctx, batch)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if slices.Contains(revoked, t.lease.Token) {
			t.stop(run.ErrFenced)
		} else {
			t.extend(deadline)
		}
	}
	return nil
}

package worker

import (
	"context"
	"errors"
	"fmt"

	"delibera/internal/queue/run"
)

// A leasedLog is one run's log under one lease. The journal makes its appends and loads one at a time.
type leasedLog struct {
	queue Queue
	task  *task
	// spent has, for each length that the log has had, what it had cost by then.
	spent []run.Usage
}

func newLeasedLog(queue Queue, t *task, entries []run.Entry) *leasedLog {
	l := &leasedLog{queue: queue, task: t}
	l.count(entries)
	return l
}

// count adds up a log's cost. A step that is there twice was paid for once.
func (l *leasedLog) count(entries []run.Entry) {
	l.spent = []run.Usage{{}}
	counted := make(map[run.Step]bool, len(entries))
	for i, e := range entries {
		total := l.spent[i]
		if !counted[e.Step] {
			total, counted[e.Step] = total.Plus(e.Usage), true
		}
		l.spent = append(l.spent, total)
	}
}

func (l *leasedLog) Append(ctx context.Context, position int, e run.Entry) error {
	// If the deadline passed during the append, the entry still counts as stored, but the run must
	// stop before it makes another call.
	defer l.task.checkDeadline()
	total := l.spent[position].Plus(e.Usage)
	l.spent = append(l.spent[:position+1], total)
	return retry(ctx, func() error { return l.queue.Append(ctx, l.task.lease, position, e, total) })
}

func (l *leasedLog) Load(ctx context.Context) (entries []run.Entry, err error) {
	err = retry(ctx, func() (err error) {
		entries, err = l.queue.Log(ctx, l.task.lease.Run)
		return err
	})
	if err == nil {
		l.count(entries)
	}
	return entries, err
}

func (l *leasedLog) SetWaiting(ctx context.Context, on string) {
	_ = l.queue.SetWaiting(ctx, l.task.lease, on) // the field is only for display, so an error can be ignored
}

// retry repeats fn while the store is unavailable and the lease lasts.
func retry(ctx context.Context, fn func() error) error {
	var backoff run.Backoff
	for {
		err := fn()
		if !errors.Is(err, run.ErrUnavailable) {
			return err
		}
		if !backoff.Wait(ctx) {
			return fmt.Errorf("%w (%w)", context.Cause(ctx), err)
		}
	}
}

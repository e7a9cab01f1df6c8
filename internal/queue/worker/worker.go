// Package worker takes jobs from the queue and keeps them safe while a handler
// runs them: it takes, leases, reclaims and drains. It knows nothing of
// debates, and imports only package run.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// A Queue is the store as one worker sees it. Its errors are those of package run.
type Queue interface {
	Await(ctx context.Context, count int, block time.Duration) (arrived int, err error)
	Signals(ctx context.Context) iter.Seq[run.Signal]
	Empty(ctx context.Context) bool
	Lines(ctx context.Context) ([]run.Line, error)

	Take(ctx context.Context, want run.Want) (claims []run.Claim, passedOver bool, err error)
	Renew(ctx context.Context, leases []run.Lease) (revoked []string, err error)
	Release(ctx context.Context, lease run.Lease) error
	SetAside(ctx context.Context, lease run.Lease, wait *run.Wait) error

	Append(ctx context.Context, lease run.Lease, position int, e run.Entry, spent run.Usage) error
	Log(ctx context.Context, id run.ID) ([]run.Entry, error)
	SetWaiting(ctx context.Context, lease run.Lease, on string) error
}

// A Handler does the work of one kind of run, and returns its result. It may be called any
// number of times for one run, and finds its earlier work in the journal.
//
// [run.ErrDraining] hands the run to another worker, a [run.Wait] or [run.ErrTooNew]
// sets it aside, [run.ErrParked] leaves it at its gate, and [run.ErrWithdrawn] cancels
// it. Any other error fails it, unless ctx is done.
type Handler func(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error)

// Options tune a worker.
type Options struct {
	Handlers map[run.Kind]Handler
	// Readiness says how far this worker can provide one of the names in a [run.Need]. Only handlers
	// that return a [run.Wait] need it.
	Readiness func(name string) run.Readiness
	// Version grows with that of any handler. A run that is too new is left to workers with a higher one.
	Version int
	// Finished, if set, is called after this worker has ended a run.
	Finished func(ctx context.Context, header run.Header)

	Concurrency int
	// InputBytes caps the specs of the runs that the worker has at once. Small runs do not count,
	// and one that exceeds it runs with no other large one. Zero is no limit.
	InputBytes int64
	BatchSize  int
	Block      time.Duration
	// StalledAfter is the length of a lease.
	StalledAfter time.Duration
	DrainTimeout time.Duration
}

// A Worker runs many jobs at once.
type Worker struct {
	queue Queue
	opts  Options
	log   *zap.Logger
	tasks taskSet

	reclaims atomic.Int64
}

// New returns a worker that is not yet running.
func New(queue Queue, opts Options, log *zap.Logger) *Worker {
	return &Worker{queue: queue, opts: opts, log: log, tasks: taskSet{byToken: map[string]*task{}}}
}

var errDrainTimeout = errors.New("the drain time ran out")

// Run works until ctx is done, and then drains: calls in flight finish and are
// stored, and their runs go back to the queue.
func (w *Worker) Run(ctx context.Context) error {
	// Shutdown does not cancel the runs. It ends the context drain, which forbids new steps. Calls
	// run under the context work, which ends only when the drain time is up.
	work, stopWork := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWork(nil)
	drain, startDrain := context.WithCancelCause(work)
	defer startDrain(nil)

	var background sync.WaitGroup
	released := make(chan struct{}, 1)
	background.Go(func() { w.renewLeases(work) })
	background.Go(func() { w.listen(work, released) })
	background.Go(func() {
		<-ctx.Done()
		startDrain(run.ErrDraining)
		w.log.Info("draining", zap.Int("running", w.Running()))
		select {
		case <-time.After(w.opts.DrainTimeout):
			stopWork(errDrainTimeout)
		case <-work.Done():
		}
	})

	newDispatcher(w, released).run(work, drain)
	stopWork(nil)
	background.Wait()
	return nil
}

// Running is the number of runs that the worker is working on now.
func (w *Worker) Running() int { return len(w.tasks.all()) }

// Reclaims is how many jobs the worker has taken over after they were released
// or their leases ended.
func (w *Worker) Reclaims() int64 { return w.reclaims.Load() }

func (w *Worker) listen(ctx context.Context, released chan<- struct{}) {
	for signal := range w.queue.Signals(ctx) {
		if signal.Cancelled != "" {
			w.tasks.stopRun(signal.Cancelled)
			continue
		}
		run.Wake(released)
	}
}

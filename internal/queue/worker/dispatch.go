package worker

import (
	"context"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// A dispatcher fills the worker's free slots: first with jobs that others left,
// then with new ones. One goroutine owns all of its fields.
type dispatcher struct {
	*Worker
	released <-chan struct{}

	free       int
	freed      chan struct{}
	reclaimDue bool
	reading    chan fetched // nil unless a read is out
	backoff    run.Backoff
	resume     <-chan time.Time // nil unless backing off
}

type fetched struct {
	jobs      []run.Job
	err       error
	reclaimed bool
}

func newDispatcher(w *Worker, released <-chan struct{}) *dispatcher {
	return &dispatcher{
		Worker: w, released: released, reclaimDue: true,
		free: w.opts.Concurrency, freed: make(chan struct{}, w.opts.Concurrency),
	}
}

// run returns when drain is done and every job has been let go.
func (d *dispatcher) run(work, drain context.Context) {
	// A dead worker's job is found within a lease and a quarter.
	scan := time.NewTicker(d.opts.StalledAfter / 4)
	defer scan.Stop()
	for drain.Err() == nil {
		d.fill(work, drain)
		select {
		case <-drain.Done():
		case <-d.freed:
			d.free++
		case <-scan.C:
			d.reclaimDue = true
		case <-d.released:
			d.reclaimDue = true
		case <-d.resume:
			d.resume = nil
		case got := <-d.reading:
			d.reading = nil
			d.take(work, drain, got)
		}
	}
	// Closing the connection under a read could strand what it brings.
	if d.reading != nil {
		d.take(work, drain, <-d.reading)
	}
	for ; d.free < d.opts.Concurrency; d.free++ {
		<-d.freed
	}
}

func (d *dispatcher) fill(work, drain context.Context) {
	// Slots that came free together are filled by one read.
	for range len(d.freed) {
		<-d.freed
		d.free++
	}
	if d.reclaimDue && d.free > 0 && d.resume == nil {
		jobs, err := d.queue.Reclaim(work, d.free, d.opts.StalledAfter)
		d.reclaimDue = err != nil || len(jobs) == d.free
		d.take(work, drain, fetched{jobs: jobs, err: err, reclaimed: true})
	}
	if d.reading == nil && d.free > 0 && d.resume == nil {
		count, reading := min(d.free, d.opts.BatchSize), make(chan fetched, 1)
		d.reading = reading
		go func() {
			jobs, err := d.queue.Fetch(context.WithoutCancel(work), count, d.opts.Block)
			reading <- fetched{jobs: jobs, err: err}
		}()
	}
}

// take starts the jobs that fit. A blocked read reserves no slots, so that it
// never delays a hand-over; what it then brings beyond them goes straight back.
func (d *dispatcher) take(work, drain context.Context, got fetched) {
	for _, job := range got.jobs {
		// A recreated group delivers every job again. A second claim would
		// fence the first, and throw its calls away.
		if d.leases.running(job) {
			continue
		}
		if d.free == 0 || drain.Err() != nil {
			d.handBack(work, d.queue.Release, run.Lease{Job: job})
			continue
		}
		if got.reclaimed {
			d.reclaims.Add(1)
		}
		d.free--
		go func() {
			d.execute(work, drain, job)
			d.freed <- struct{}{}
		}()
	}
	if got.err == nil {
		d.backoff.Reset()
		return
	}
	if d.backoff.First() {
		d.log.Warn("cannot read the queue; retrying", zap.Error(got.err))
	}
	d.resume = time.After(d.backoff.Next())
}

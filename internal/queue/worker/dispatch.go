package worker

import (
	"context"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// A dispatcher fills the worker's free slots: first with jobs that others left,
// then with those that were set aside, then with new ones. One goroutine owns all of its fields.
type dispatcher struct {
	*Worker
	released <-chan struct{}

	free       int
	freed      chan struct{}
	reclaimDue bool
	recallDue  bool
	poll       <-chan time.Time // nil unless runs are in line
	reading    chan fetched     // nil unless a read is in progress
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
		Worker: w, released: released, reclaimDue: true, recallDue: true,
		free: w.opts.Concurrency, freed: make(chan struct{}, w.opts.Concurrency),
	}
}

// run returns when drain is done and every job has ended or been handed back.
func (d *dispatcher) run(work, drain context.Context) {
	// At this interval, a dead worker's job is found within 1.25 times the length of a lease.
	scan := time.NewTicker(d.opts.StalledAfter / 4)
	defer scan.Stop()
	for drain.Err() == nil {
		d.fill(work, drain)
		select {
		case <-drain.Done():
		case <-d.freed:
			d.free++
		case <-scan.C:
			d.reclaimDue, d.recallDue = true, true
		case <-d.released:
			d.reclaimDue, d.recallDue = true, true
		case <-d.poll:
			d.poll, d.recallDue = nil, true
		case <-d.resume:
			d.resume = nil
		case got := <-d.reading:
			d.reading = nil
			d.start(work, drain, got)
		}
	}
	// Wait for the open read: closing its connection could leave the jobs that it returns unserved
	// until their leases end.
	if d.reading != nil {
		d.start(work, drain, <-d.reading)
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
		d.start(work, drain, fetched{jobs: jobs, err: err, reclaimed: true})
	}
	if d.recallDue && d.free > 0 && d.resume == nil {
		d.recall(work, drain)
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

// start runs the jobs for which there are free slots, and hands back the rest. There can be
// too many, because a blocked read reserves no slots: if it did, it would delay taking over a
// released job.
func (d *dispatcher) start(work, drain context.Context, got fetched) {
	for _, job := range got.jobs {
		// A recreated group delivers every job again. Claiming one that is already running here would
		// revoke its token and waste its calls.
		if d.tasks.running(job) {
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

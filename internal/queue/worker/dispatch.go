package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// noLimit stands for memory that is not limited. Scripts count in floats, which hold it exactly.
const noLimit = 1 << 50

// A dispatcher fills the worker's free slots. One goroutine owns all of its fields.
type dispatcher struct {
	*Worker
	released <-chan struct{}

	free           int
	capacity, room int64
	freed          chan int64 // the weight of each run that has left

	// want is the last request, which is made again if it failed: the store may have granted it.
	want *run.Want
	// These say what the next request is for.
	more, reclaimDue, linesDue bool
	woken                      int
	lines                      []run.Line
	// full says that the last request got all that it asked for, so that there is no need to wait for jobs.
	full bool

	poll    <-chan time.Time // nil unless runs are in line
	reading chan arrival     // nil unless a read is in progress
	backoff run.Backoff
	resume  <-chan time.Time // nil unless backing off
}

type arrival struct {
	jobs int
	err  error
}

func newDispatcher(w *Worker, released <-chan struct{}) *dispatcher {
	capacity := cmp.Or(w.opts.InputBytes, noLimit)
	return &dispatcher{
		Worker: w, released: released, reclaimDue: true, linesDue: true,
		free: w.opts.Concurrency, capacity: capacity, room: capacity, freed: make(chan int64, w.opts.Concurrency),
	}
}

// run returns when drain is done and every run has ended or been handed back.
func (d *dispatcher) run(work, drain context.Context) {
	// At this interval, a dead worker's run is found within 1.25 times the length of a lease.
	scan := time.NewTicker(d.opts.StalledAfter / 4)
	defer scan.Stop()
	for drain.Err() == nil {
		d.fill(work, drain)
		select {
		case <-drain.Done():
		case weight := <-d.freed:
			d.release(weight)
		case <-scan.C:
			if !d.queue.Empty(work) {
				d.reclaimDue, d.linesDue = true, true
			}
		case <-d.released:
			d.reclaimDue, d.linesDue = true, true
		case <-d.poll:
			d.poll, d.linesDue = nil, true
		case <-d.resume:
			d.resume = nil
		case got := <-d.reading:
			d.arrived(got)
		}
	}
	// Jobs that the open read returns wake no other worker, so they must be passed on.
	if d.reading != nil {
		d.arrived(<-d.reading)
	}
	if d.want != nil || d.woken > 0 {
		d.take(work, drain, 0)
	}
	for d.free < d.opts.Concurrency {
		d.release(<-d.freed)
	}
}

func (d *dispatcher) release(weight int64) { d.free, d.room = d.free+1, d.room+weight }

func (d *dispatcher) arrived(got arrival) {
	d.reading, d.woken = nil, d.woken+got.jobs
	// A read whose reply was lost has used up its jobs all the same.
	d.more = d.more || got.err != nil
	d.note(got.err)
}

func (d *dispatcher) fill(work, drain context.Context) {
	for d.resume == nil && drain.Err() == nil {
		// Slots that came free together are filled by one request.
		for range len(d.freed) {
			d.release(<-d.freed)
		}
		if due := d.more || d.reclaimDue || d.linesDue; d.woken == 0 && (d.free == 0 || !due) {
			break
		}
		if d.take(work, drain, min(d.free, d.opts.BatchSize)); !d.full {
			break
		}
	}
	if d.reading == nil && d.free > 0 && d.resume == nil && drain.Err() == nil {
		count, reading := min(d.free, d.opts.BatchSize), make(chan arrival, 1)
		d.reading = reading
		go func() {
			jobs, err := d.queue.Await(context.WithoutCancel(work), count, d.opts.Block)
			reading <- arrival{jobs, err}
		}()
	}
}

// take asks the store for up to count runs, and starts them.
func (d *dispatcher) take(work, drain context.Context, count int) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(work), max(d.opts.StalledAfter/3, time.Second))
	defer cancel()
	d.full = false
	if d.want == nil {
		lines, err := d.wantedLines(ctx)
		if err != nil {
			d.note(err)
			return
		}
		d.want = &run.Want{
			Token: rand.Text(), Lease: d.opts.StalledAfter, Count: count, Capacity: d.capacity, Room: d.room,
			Reclaim: d.reclaimDue, Woken: d.woken, Lines: lines,
		}
	}
	// The store starts the leases at the attempt that succeeds, so the deadline counts from that attempt too.
	deadline := d.deadline()
	d.tasks.expect()
	claims, passedOver, err := d.queue.Take(ctx, *d.want)
	for _, claim := range claims {
		d.start(work, drain, claim, deadline)
	}
	d.tasks.settle()
	if d.note(err); err == nil {
		d.full = len(claims) > 0 && len(claims) == d.want.Count
		// Leases that have ended may be behind those that were just taken over, or may not have fitted.
		d.reclaimDue = d.reclaimDue && (d.want.Count == 0 || passedOver || d.full && claims[len(claims)-1].TakenOver)
		d.want, d.more, d.woken = nil, passedOver || len(claims) == d.want.Count, 0
	}
}

func (d *dispatcher) start(work, drain context.Context, claim run.Claim, deadline time.Time) {
	if claim.TakenOver {
		d.reclaims.Add(1)
	}
	d.free, d.room = d.free-1, d.room-claim.Weight
	ctx, t := newTask(work, claim.Lease, deadline)
	d.tasks.add(t)
	go func() {
		d.execute(ctx, drain, t, claim)
		d.freed <- claim.Weight
	}()
}

// note backs off after an error.
func (d *dispatcher) note(err error) {
	if err == nil {
		d.backoff.Reset()
		return
	}
	if d.backoff.First() {
		d.log.Warn("cannot read the queue; retrying", zap.Error(err))
	}
	d.resume = time.After(d.backoff.Next())
}

package worker

import (
	"context"
	"fmt"
	"strings"
	"time"

	"delibera/internal/queue/run"
)

// linePoll is how often a worker looks at the lines while there are any. No signal says that a probe is due.
const linePoll = 500 * time.Millisecond

// kindNeed starts the name of the need for a handler.
const kindNeed = "kind:"

func waitForKind(kind run.Kind) *run.Wait {
	return &run.Wait{For: run.AnyOf(kindNeed + string(kind)), Cause: fmt.Sprintf("a worker is not set up to run a %s", kind)}
}

func (w *Worker) readiness(need run.Need) run.Readiness {
	best := run.Unable
	for _, name := range need.Names() {
		kind, isKind := strings.CutPrefix(name, kindNeed)
		switch {
		case isKind && w.opts.Handlers[run.Kind(kind)] != nil:
			return run.Ready
		case !isKind && w.opts.Readiness != nil:
			best = max(best, w.opts.Readiness(name))
		}
	}
	return best
}

// recall gives free slots to the waiting runs that this worker can serve. Probes go first, so that a
// long line does not keep a pause from ending.
func (d *dispatcher) recall(work, drain context.Context) {
	lines, err := d.queue.Lines(work)
	d.start(work, drain, fetched{err: err})
	for _, wanted := range []run.Readiness{run.Probing, run.Paused, run.Ready} {
		for _, line := range lines {
			if d.free == 0 || d.readiness(line.Need) != wanted || wanted == run.Paused && !line.Overdue {
				continue
			}
			jobs, err := d.queue.Recall(work, line.Need, wanted, d.free)
			d.start(work, drain, fetched{jobs: jobs, err: err})
		}
	}
	d.recallDue = err != nil || len(lines) > 0 && d.free == 0
	if len(lines) > 0 {
		d.poll = time.After(linePoll)
	}
}

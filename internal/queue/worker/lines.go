package worker

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"delibera/internal/queue/run"
)

// linePoll is how often a worker looks at the lines while there are any. No signal says that a probe is due.
const linePoll = 500 * time.Millisecond

// These start the names of the needs that the worker answers for itself: a handler, and a newer version.
const kindNeed, versionNeed = "kind:", "version-above:"

func waitForKind(kind run.Kind) *run.Wait {
	return &run.Wait{For: run.AnyOf(kindNeed + string(kind)), Cause: fmt.Sprintf("a worker is not set up to run a %s", kind)}
}

func (w *Worker) waitForVersion(tooNew error) *run.Wait {
	return &run.Wait{For: run.AnyOf(versionNeed + strconv.Itoa(w.opts.Version)), Cause: "it is left for a newer worker", Detail: tooNew.Error()}
}

func (w *Worker) readiness(need run.Need) run.Readiness {
	best := run.Unable
	for _, name := range need.Names() {
		kind, isKind := strings.CutPrefix(name, kindNeed)
		number, isVersion := strings.CutPrefix(name, versionNeed)
		version, _ := strconv.Atoi(number)
		switch {
		case isKind && w.opts.Handlers[run.Kind(kind)] != nil, isVersion && w.opts.Version > version:
			return run.Ready
		case !isKind && !isVersion && w.opts.Readiness != nil:
			best = max(best, w.opts.Readiness(name))
		}
	}
	return best
}

// wantedLines returns the lines from which the next request may take. Those whose needs are not met are
// among them only once for each poll, so that one probe is taken and not many.
func (d *dispatcher) wantedLines(ctx context.Context) (wanted []run.WantedLine, err error) {
	polling := d.linesDue && d.free > 0
	if polling {
		d.lines, err = d.queue.Lines(ctx)
		if err != nil {
			return nil, err
		}
		d.linesDue = false
		if len(d.lines) > 0 {
			d.poll = time.After(linePoll)
		}
	}
	for _, line := range d.lines {
		if readiness := d.readiness(line.Need); readiness == run.Ready || polling && readiness != run.Unable {
			wanted = append(wanted, run.WantedLine{Need: line.Need, Readiness: readiness})
		}
	}
	return wanted, nil
}

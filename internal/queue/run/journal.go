package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ErrDraining stops a run so that another worker can take it over.
var ErrDraining = errors.New("the worker is draining")

// A Log is the stored side of a [Journal], bound to one claim. Its methods
// wait out a store that is unavailable, for as long as ctx lasts.
type Log interface {
	// Append stores the entry at the position. It returns [ErrDiverged] if the
	// log does not end there, and [ErrFenced] if the claim is gone.
	Append(ctx context.Context, position int, e Entry) error
	// Load returns the whole log.
	Load(ctx context.Context) ([]Entry, error)
	// SetWaiting shows operators what the run is waiting for. It is best effort.
	SetWaiting(ctx context.Context, on string)
}

// A Journal is a run's log as the worker that owns the run sees it. Engines do each
// step through [Do], which skips the steps that are stored, so resuming repeats no work.
// It is safe for concurrent use.
type Journal struct {
	*sharedLog
	prefix Step
}

// sharedLog is the state that a journal shares with those made by [Journal.Within].
type sharedLog struct {
	log   Log
	drain context.Context

	mu      sync.Mutex // held across a write, which serialises appends
	entries []Entry
	steps   map[Step]int
	stored  int // how many of the entries the log holds: all, unless it lost some
	repeats int // how many more it holds, which do not count

	waitMu  sync.Mutex
	waiting map[Step]string
}

// NewJournal continues a log that holds the entries. When drain is done, with
// the cause [ErrDraining], the run should start nothing new.
func NewJournal(drain context.Context, log Log, entries []Entry) *Journal {
	j := &Journal{sharedLog: &sharedLog{log: log, drain: drain, waiting: map[Step]string{}}}
	j.adopt(entries)
	return j
}

// Within is the part of the journal whose steps start with the prefix, seen
// without it. One engine can so do its work as steps of another's run.
func (j *Journal) Within(prefix Step) *Journal { return &Journal{j.sharedLog, j.Path(prefix)} }

// Path is the name that a step has in the whole log.
func (j *Journal) Path(step Step) Step { return j.prefix + step }

// Drain is done when the run should start nothing new.
func (j *Journal) Drain() context.Context { return j.drain }

// Entries returns the log so far. The caller must not change it.
func (j *Journal) Entries() []Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.prefix == "" {
		return slices.Clip(j.entries)
	}
	var within []Entry
	for _, e := range j.entries {
		if step, ok := strings.CutPrefix(string(e.Step), string(j.prefix)); ok {
			e.Step = Step(step)
			within = append(within, e)
		}
	}
	return within
}

// Lookup returns the entry of a step that is already done.
func (j *Journal) Lookup(step Step) (Entry, bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if i, ok := j.steps[j.Path(step)]; ok {
		e := j.entries[i]
		e.Step = step
		return e, true
	}
	return Entry{}, false
}

// Append stores an entry, unless its step is already in the log.
func (j *Journal) Append(ctx context.Context, e Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.Step = j.Path(e.Step)
	for {
		_, done := j.steps[e.Step]
		next, lost := e, j.stored < len(j.entries)
		if lost {
			next = j.entries[j.stored]
		} else if done {
			return nil
		}
		err := j.log.Append(ctx, j.stored+j.repeats, next)
		switch {
		case err == nil:
			j.add(next)
			j.stored++
		case errors.Is(err, ErrDiverged):
			stored, err := j.log.Load(ctx)
			if err != nil {
				return err
			}
			j.adopt(stored)
		default:
			return err
		}
	}
}

// Record appends the entry with v as its data.
func Record[T any](ctx context.Context, j *Journal, e Entry, v T) error {
	data, err := Encode(v)
	if err != nil {
		return err
	}
	e.Data = data
	return j.Append(ctx, e)
}

// Waiting shows operators what a step is waiting for. An empty text clears that.
func (j *Journal) Waiting(ctx context.Context, step Step, on string) {
	j.waitMu.Lock()
	defer j.waitMu.Unlock()
	if step = j.Path(step); j.waiting[step] == on {
		return
	}
	j.waiting[step] = on
	if on == "" {
		delete(j.waiting, step)
	}
	j.log.SetWaiting(ctx, strings.Join(slices.Sorted(maps.Values(j.waiting)), "; "))
}

// adopt replaces the entries with the stored ones. A failover may have lost the end
// of the log. Those entries were paid for and are still in memory, so they are kept,
// and the next Append writes them again.
func (j *sharedLog) adopt(stored []Entry) {
	known := j.entries
	j.entries, j.steps = nil, make(map[Step]int, len(stored))
	for _, e := range Distinct(stored) {
		j.add(e)
	}
	j.stored, j.repeats = len(j.entries), len(stored)-len(j.entries)
	for _, e := range known {
		j.add(e)
	}
}

// add keeps an entry unless its step is known.
func (j *sharedLog) add(e Entry) {
	if _, known := j.steps[e.Step]; !known {
		j.steps[e.Step] = len(j.entries)
		j.entries = append(j.entries, e)
	}
}

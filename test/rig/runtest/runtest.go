// Package runtest gives an engine's tests a log with no store behind it. Of the product it imports only
// queue/run.
package runtest

import (
	"context"
	"slices"
	"sync"

	"delibera/internal/queue/run"
)

// A Log is a [run.Log] that takes writes even after a cancellation, so that a test
// sees whatever the engine tried to store.
type Log struct {
	// Entries may be changed between runs.
	Entries []run.Entry
	// Refuse, if set, is asked about each entry. Its error is that of the append.
	Refuse func(run.Entry) error

	mu sync.Mutex
}

// Append implements [run.Log].
func (l *Log) Append(_ context.Context, position int, e run.Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if position != len(l.Entries) {
		return run.ErrDiverged
	}
	if l.Refuse != nil {
		if err := l.Refuse(e); err != nil {
			return err
		}
	}
	l.Entries = append(l.Entries, e)
	return nil
}

// Load implements [run.Log].
func (l *Log) Load(context.Context) ([]run.Entry, error) { return l.All(), nil }

// SetWaiting implements [run.Log].
func (l *Log) SetWaiting(context.Context, string) {}

// All returns a copy of the entries.
func (l *Log) All() []run.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.Entries)
}

// Of returns the entries of one type.
func (l *Log) Of(typ run.EntryType) []run.Entry {
	return slices.DeleteFunc(l.All(), func(e run.Entry) bool { return e.Type != typ })
}

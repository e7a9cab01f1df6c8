package run

import (
	"strings"
	"time"
)

// A Wait is the error of a handler whose run cannot go on with this worker at present. The run gives
// up its slot, and stands in line with the others that have the same need.
type Wait struct {
	For Need
	// Cause is shown to every tenant. Detail is added to it for the run's own.
	Cause, Detail string
	// Until is when to run it again even though its need is not met. It may be zero.
	Until time.Time
}

func (w *Wait) Error() string {
	if w.Detail == "" {
		return w.Cause
	}
	return w.Cause + ": " + w.Detail
}

// A Need names some things, of which any one would let a run go on.
type Need string

// AnyOf returns the need for one of the names.
func AnyOf(names ...string) Need {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = strings.NewReplacer("%", "%25", ",", "%2C").Replace(name)
	}
	return Need(strings.Join(escaped, ","))
}

// Names undoes [AnyOf].
func (n Need) Names() []string {
	names := strings.Split(string(n), ",")
	for i, name := range names {
		names[i] = strings.NewReplacer("%25", "%", "%2C", ",").Replace(name)
	}
	return names
}

// A Line is the runs that wait for one need.
type Line struct {
	Need Need `json:"for"`
	// Cause is that of the last run to join.
	Cause string `json:"cause"`
	Runs  int    `json:"runs"`
}

// Readiness is how far a worker can meet a need, and so which runs it takes from the need's line.
type Readiness int

// The degrees of readiness, the least first.
const (
	Unable  Readiness = iota // none
	Paused                   // those that have passed their [Wait.Until]
	Probing                  // those, or else any one, to find out whether the need can be met again
	Ready                    // all
)

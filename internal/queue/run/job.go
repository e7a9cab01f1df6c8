package run

import (
	"encoding/json"
	"time"
)

// A Job is a run's entry in the queue, as delivered to a worker.
type Job struct {
	// EntryID is the id of the stream entry. It changes when the run is queued again.
	EntryID string
	Run     ID
}

// A Lease is a worker's ownership of a job. Every write names its token.
type Lease struct {
	Job
	Token string
}

// A Claim is a job that a worker now owns, with all that it needs to run it.
type Claim struct {
	Lease
	Header
	Spec    json.RawMessage
	Entries []Entry
}

// A Signal makes workers notice a change sooner. It may be lost, because the change
// itself is stored.
type Signal struct {
	// Cancelled is a run to stop. If it is empty, a job was released or a
	// [Line] has begun.
	Cancelled ID
}

// A Backlog counts the unfinished runs of all tenants.
type Backlog struct {
	// Queued runs wait for a worker.
	Queued int
	// Running runs are owned by a worker, or by a dead one until they are reclaimed.
	Running int
	// Parked runs have left the queue to wait at a gate.
	Parked int
	// OldestWait is the longest that any queued run has waited.
	OldestWait time.Duration
	// Lines are the queued runs that were set aside.
	Lines []Line
}

// SetAside counts the runs in the lines.
func (b Backlog) SetAside() (runs int) {
	for _, line := range b.Lines {
		runs += line.Runs
	}
	return runs
}

// A Delta is a piece of what a model is writing. It is never stored, and may
// be lost. A new attempt replaces the speaker's text so far.
type Delta struct {
	Round   int    `json:"roundNumber"`
	Speaker string `json:"role"`
	Attempt int    `json:"attempt"`
	Text    string `json:"text"`
}

// An EncodedDelta is a [Delta] with its JSON, which is made once for all viewers.
type EncodedDelta struct {
	Delta
	JSON json.RawMessage
}

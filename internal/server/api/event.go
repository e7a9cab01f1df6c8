package api

import (
	"encoding/json"
	"slices"
	"time"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
)

// An EventName says how to read an event's data.
type EventName string

// The events of a debate's stream.
const (
	EventTurn      EventName = "debate-turn"      // a [Turn]
	EventDelta     EventName = "debate-delta"     // a [run.Delta]
	EventApproval  EventName = "debate-approval"  // an [Approval]
	EventDecision  EventName = "debate-decision"  // a [Decided]
	EventRound     EventName = "debate-round"     // a [debate.Round]
	EventCompleted EventName = "debate-completed" // a [Completed]
	EventError     EventName = "debate-error"     // a [Failed]
	EventCancelled EventName = "debate-cancelled" // a [Cancelled]
)

// Terminal reports whether the event is the last of its stream.
func (n EventName) Terminal() bool {
	return slices.Contains([]EventName{
		EventCompleted, EventError, EventCancelled, EventSessionCompleted, EventSessionError, EventSessionCancelled,
	}, n)
}

// An Event is one message of a stream. A log entry that viewers are not shown
// has no name.
type Event struct {
	ID   run.Cursor
	Name EventName
	Data json.RawMessage
	// Seat is whose message an [EventTurn] is. It is not sent.
	Seat Seat
}

// A Seat is one member in one round.
type Seat struct {
	Round int
	Role  council.Role
}

// An Approval says that the debate waits for a person.
type Approval struct {
	DebateID run.ID `json:"debateId"`
	PendingApproval
}

// Decided says what that person answered.
type Decided struct {
	DebateID run.ID `json:"debateId"`
	run.Decision
}

// A Turn is one member's finished message.
type Turn struct {
	RoundNumber int `json:"roundNumber"`
	debate.Message
}

// Completed ends the stream of a debate that reached a verdict.
type Completed struct {
	DebateID    run.ID          `json:"debateId"`
	Status      run.Status      `json:"status"`
	Verdict     string          `json:"verdict"`
	CompletedAt time.Time       `json:"completedAt"`
	Result      council.Verdict `json:"result"`
}

// Failed ends the stream of a debate that could not.
type Failed struct {
	DebateID run.ID     `json:"debateId"`
	Status   run.Status `json:"status"`
	Error    string     `json:"error"`
}

// Cancelled ends the stream of a debate that was called off.
type Cancelled struct {
	DebateID run.ID `json:"debateId"`
}

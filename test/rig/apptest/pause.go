package apptest

import (
	"sync"
	"sync/atomic"
	"testing"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

// A Pause is a council that agrees, but whose calls of one round wait until the
// test resumes them.
type Pause struct {
	round   int
	arrived atomic.Int64
	resumed chan struct{}
	once    sync.Once
}

// PauseRound returns a council that pauses in a round.
func PauseRound(round int) *Pause { return &Pause{round: round, resumed: make(chan struct{})} }

// Respond is the script for the model server.
func (p *Pause) Respond(call llmtest.Call) llmtest.Response {
	ask := debatetest.Parse(call)
	response := ask.Reply().Response()
	if ask.Round == p.round {
		p.arrived.Add(1)
		response.WaitFor = p.resumed
	}
	return response
}

// Await returns once n calls in all have reached the pause.
func (p *Pause) Await(t testing.TB, n int) {
	t.Helper()
	testenv.Until(t, "the model calls are waiting", func() bool { return p.arrived.Load() >= int64(n) })
}

// Resume answers the waiting calls, and all later ones.
func (p *Pause) Resume() { p.once.Do(func() { close(p.resumed) }) }

package apptest

import (
	"sync"
	"sync/atomic"
	"testing"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

// A Gate is a council that agrees, but whose calls of one round stay open
// until the test lets them through.
type Gate struct {
	round   int
	arrived atomic.Int64
	open    chan struct{}
	once    sync.Once
}

// PauseRound returns a closed gate for the calls of a round.
func PauseRound(round int) *Gate { return &Gate{round: round, open: make(chan struct{})} }

// Respond is the script for the model server.
func (g *Gate) Respond(call llmtest.Call) llmtest.Response {
	ask := debatetest.Parse(call)
	response := ask.Reply().Response()
	if ask.Round == g.round {
		g.arrived.Add(1)
		response.WaitFor = g.open
	}
	return response
}

// Await returns once n calls in all have come to the gate.
func (g *Gate) Await(t testing.TB, n int) {
	t.Helper()
	testenv.Until(t, "the model calls are waiting", func() bool { return g.arrived.Load() >= int64(n) })
}

// Open answers the waiting calls, and all later ones.
func (g *Gate) Open() { g.once.Do(func() { close(g.open) }) }

package e2e_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

const (
	threeRounds = `{"question": "Tabs or spaces?", "options": {"maxRounds": 3}}`
	seats       = 3
	// allCalls are three rounds, the ranking and the chairman.
	allCalls = 4*seats + 1
)

func requireWhole(t *testing.T, events []api.Event) {
	t.Helper()
	require.Equal(t, []api.EventName{api.EventRound, api.EventRound, api.EventRound, api.EventCompleted}, apptest.Names(events))
	require.False(t, apptest.Data[api.Completed](t, events[3]).Result.Degraded)
}

func TestScalingDownBySIGTERMRepeatsNoCall(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	model := llmtest.NewServer(t, pause.Respond)
	// Only a hand-over, and no reclaim, can move the debate in time.
	env := installation(t, model).With(testenv.Env{"DELIBERA_STALLED_AFTER": "1h"})
	node, leaving := startAPI(t, env), binaries.StartWorker(t, env)
	stream := node.Stream(node.Create(threeRounds).DebateID)
	pause.Await(t, seats)
	staying := binaries.StartWorker(t, env)

	leaving.Signal(syscall.SIGTERM)
	leaving.Await(`"draining"`)
	pause.Resume()

	requireWhole(t, stream.Rest())
	assert.Len(t, model.Calls(), allCalls)
	assert.Contains(t, staying.Logs.String(), "run claimed")
	assert.NoError(t, leaving.Wait())
}

func TestAfterSIGKILLOnlyTheCallsInFlightRepeat(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	model := llmtest.NewServer(t, pause.Respond)
	env := installation(t, model).With(testenv.Env{"DELIBERA_STALLED_AFTER": "3s"})
	node, doomed := startAPI(t, env), binaries.StartWorker(t, env)
	stream := node.Stream(node.Create(threeRounds).DebateID)
	pause.Await(t, seats)
	binaries.StartWorker(t, env)

	doomed.Kill()
	pause.Resume()

	requireWhole(t, stream.Rest())
	assert.Len(t, model.Calls(), allCalls+seats)
}

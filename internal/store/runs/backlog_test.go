package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/testenv"
)

func (f *fixture) backlog() run.Backlog {
	f.t.Helper()
	backlog, err := f.Backlog(f.t.Context())
	require.NoError(f.t, err)
	return backlog
}

func TestTheBacklogFollowsEveryTransition(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		expect := func(queued, running int) {
			t.Helper()
			got := f.backlog()
			got.OldestWait = 0
			assert.Equal(t, run.Backlog{Queued: queued, Running: running}, got)
		}
		assert.Zero(t, f.backlog())
		finishing, released, waiting := f.start(), f.start(), f.enqueue()
		expect(1, 2)
		require.NoError(t, f.worker.Release(t.Context(), released))
		expect(2, 1)
		f.append(finishing, 0, completed())
		expect(2, 0)
		require.NoError(t, f.Cancel(t.Context(), acme, waiting))
		require.NoError(t, f.Cancel(t.Context(), acme, released.Run))
		assert.Zero(t, f.backlog())
		assert.NotRegexp(t, "queue|turns|waiting|bytes", f.keys())
	})
}

func TestTheOldestWaitIsThatOfTheFirstQueuedRun(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		const waited = 50 * time.Millisecond
		f.enqueue()
		testenv.Until(t, "it has waited", func() bool { return f.backlog().OldestWait >= waited })
		second := run.Now()
		f.enqueue()
		assert.GreaterOrEqual(t, f.backlog().OldestWait, waited)
		f.take()
		assert.LessOrEqual(t, f.backlog().OldestWait, time.Since(second))
	})
}

func TestARunAtAGateIsParked(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		f.append(f.start(), 0, run.NewEntry(run.TypeGate, "gate"))
		assert.Equal(t, run.Backlog{Parked: 1}, f.backlog())
	})
}

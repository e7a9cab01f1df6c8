package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
)

const need run.Need = "cloud/big"

var never time.Time

func (f *fixture) setAside(lease run.Lease, until time.Time) run.ID {
	f.t.Helper()
	require.NoError(f.t, f.worker.SetAside(f.t.Context(), lease, &run.Wait{For: need, Cause: "no credit", Detail: "top up", Until: until}))
	return lease.Run
}

func (f *fixture) recall(readiness run.Readiness, count int) []run.Claim {
	f.t.Helper()
	want := wanting(count)
	want.Lines = []run.WantedLine{{Need: need, Readiness: readiness}}
	return f.takeAs(f.worker, want)
}

func (f *fixture) lines() []run.Line {
	f.t.Helper()
	lines, err := f.Lines(f.t.Context())
	require.NoError(f.t, err)
	return lines
}

func TestARunThatIsSetAsideStaysQueuedAndIsNotReclaimed(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		lease := f.start()
		f.setAside(lease, never)
		f.setAside(lease, never)

		state, err := f.Get(t.Context(), acme, lease.Run)
		require.NoError(t, err)
		assert.Equal(t, run.Pending, state.Status)
		assert.Equal(t, "no credit: top up", state.WaitingOn)
		assert.Equal(t, []run.Line{{Need: need, Cause: "no credit", Runs: 1}}, f.lines())
		assert.EqualValues(t, 1, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
		assert.Empty(t, f.takeAs(f.worker, run.Want{Count: 1, Reclaim: true}))
		require.ErrorIs(t, f.tryAppend(lease, 0, turn("late")), run.ErrFenced)

		claims := f.recall(run.Ready, 5)
		require.Equal(t, []run.ID{lease.Run}, idsOf(claims))
		assert.Empty(t, f.lines())
		f.append(claims[0].Lease, 0, completed())
		assert.Zero(t, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
	})
}

func TestReadinessDecidesWhichRunsAreRecalled(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		var patient []run.ID
		for range 4 {
			patient = append(patient, f.setAside(f.start(), never))
		}
		overdue := f.setAside(f.start(), time.Now().Add(-time.Second))

		assert.Equal(t, []run.ID{overdue}, idsOf(f.recall(run.Paused, 9)))
		assert.Empty(t, f.recall(run.Paused, 9))

		probed := map[run.ID]bool{}
		for range 40 {
			probe := f.recall(run.Probing, 9)
			require.Len(t, probe, 1)
			probed[f.setAside(probe[0].Lease, never)] = true
		}
		assert.Greater(t, len(probed), 1, "the probe is not always the same run, and spends no attempt")
		assert.Equal(t, patient[:3], idsOf(f.recall(run.Ready, 3)))
	})
}

func TestARunLeavesItsLineWhenItEnds(t *testing.T) {
	opts := defaults()
	opts.MaxWait = 500 * time.Millisecond
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Cancel(t.Context(), acme, f.setAside(f.start(), never)))
		assert.Empty(t, f.lines())

		lease := f.start()
		time.Sleep(opts.MaxWait)
		f.setAside(lease, never)
		require.NoError(t, f.Sweep(t.Context(), time.Hour))
		assert.Empty(t, f.lines(), "being probed does not lengthen a run's wait")
		assert.Zero(t, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
		assert.Empty(t, f.db.Client.Keys(t.Context(), f.db.Keys.Lines+"*").Val())
	})
}

func TestTenantsTakeTurnsInALineAndTheLineWithTheQueue(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		for range 20 {
			f.setAside(f.start(), never)
		}
		f.submit(submission("second"))
		inLine, queued := f.setAside(f.take().Lease, never), f.submit(submission("third"))

		var first []run.ID
		for range 3 {
			first = append(first, f.recall(run.Ready, 1)[0].ID)
		}
		assert.Subset(t, first, []run.ID{inLine, queued})
	})
}

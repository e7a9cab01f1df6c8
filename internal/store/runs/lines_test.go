package runs_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
)

const need run.Need = "cloud/big"

func (f *fixture) setAside(lease run.Lease, until time.Time) run.Job {
	f.t.Helper()
	require.NoError(f.t, f.worker.SetAside(f.t.Context(), lease, &run.Wait{For: need, Cause: "no credit", Detail: "top up", Until: until}))
	return lease.Job
}

func (f *fixture) recall(readiness run.Readiness, count int) []run.Job {
	f.t.Helper()
	jobs, err := f.worker.Recall(f.t.Context(), need, readiness, count)
	require.NoError(f.t, err)
	return jobs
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
		f.setAside(lease, time.Time{})
		f.setAside(lease, time.Time{})

		state, err := f.Get(t.Context(), acme, lease.Run)
		require.NoError(t, err)
		assert.Equal(t, run.Pending, state.Status)
		assert.Equal(t, "no credit: top up", state.WaitingOn)
		assert.Equal(t, []run.Line{{Need: need, Cause: "no credit", Runs: 1}}, f.lines())
		assert.EqualValues(t, 1, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
		assert.Empty(t, f.reclaim(f.worker, 0))
		require.ErrorIs(t, f.worker.Append(t.Context(), lease, 0, turn("late")), run.ErrFenced)

		jobs := f.recall(run.Ready, 5)
		require.Equal(t, []run.Job{lease.Job}, jobs)
		assert.Empty(t, f.lines())
		assert.Equal(t, jobs, f.reclaim(f.worker, 0), "a recall whose reply is lost loses no job")
		f.append(f.claim(f.worker, jobs[0]).Lease, 0, completed())
		assert.Zero(t, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
	})
}

func TestReadinessDecidesWhichRunsAreRecalled(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		var patient []run.Job
		for range 4 {
			patient = append(patient, f.setAside(f.start(), time.Time{}))
		}
		overdue := f.setAside(f.start(), time.Now().Add(-time.Second))
		assert.True(t, f.lines()[0].Overdue)

		assert.Equal(t, []run.Job{overdue}, f.recall(run.Paused, 9))
		assert.Empty(t, f.recall(run.Paused, 9))

		probed := map[run.Job]bool{}
		for range 40 {
			probe := f.recall(run.Probing, 9)
			require.Len(t, probe, 1)
			probed[f.setAside(f.claim(f.worker, probe[0]).Lease, time.Time{})] = true
		}
		assert.Greater(t, len(probed), 1, "the probe is not always the same run, and spends no attempt")
		assert.Equal(t, patient[:3], f.recall(run.Ready, 3))
	})
}

func TestARunLeavesItsLineWhenItEnds(t *testing.T) {
	opts := defaults()
	opts.MaxWait = 500 * time.Millisecond
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Cancel(t.Context(), acme, f.setAside(f.start(), time.Time{}).Run))
		assert.Empty(t, f.lines())

		lease := f.start()
		time.Sleep(opts.MaxWait)
		f.setAside(lease, time.Time{})
		require.NoError(t, f.Sweep(t.Context(), time.Hour))
		assert.Empty(t, f.lines(), "being probed does not lengthen a run's wait")
		assert.Zero(t, f.db.Client.XLen(t.Context(), f.db.Keys.Jobs).Val())
		assert.Empty(t, f.db.Client.Keys(t.Context(), f.db.Keys.Lines+"*").Val())
	})
}

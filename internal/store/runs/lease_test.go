package runs_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// term is a lease too long to pass by itself: tests age entries by hand.
const term = time.Minute

func onRedis(t *testing.T) *fixture {
	t.Parallel()
	return open(t, storetest.Redis(t).URL, defaults())
}

// stall makes the first worker's job look unrenewed for two terms.
func (f *fixture) stall(job run.Job) {
	f.t.Helper()
	idle := (2 * term).Milliseconds()
	require.NoError(f.t, f.db.Client.Do(f.t.Context(),
		"XCLAIM", f.db.Keys.Jobs, store.Group, "first", 0, job.EntryID, "IDLE", idle, "JUSTID").Err())
}

// signals returns the worker's next signal, once it has subscribed.
func (f *fixture) signals() func() run.Signal {
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	pull, stop := iter.Pull(f.worker.Signals(ctx))
	f.t.Cleanup(func() { cancel(); stop() })
	next := func() run.Signal {
		signal, ok := pull()
		require.True(f.t, ok, "no signal came")
		return signal
	}
	next()
	return next
}

func TestAWorkerThatLostItsLeaseChangesNothing(t *testing.T) {
	f := onRedis(t)
	stale, second := f.start(), f.consumer("second")
	f.append(stale, 0, turn("a"))
	_, err := second.Claim(t.Context(), newLease(stale.Job))
	require.ErrorIs(t, err, run.ErrFenced, "a claim needs the pending entry")

	f.stall(stale.Job)
	require.Equal(t, []run.Job{stale.Job}, f.reclaim(second, term))
	claim := f.claim(second, stale.Job)
	assert.Len(t, claim.Entries, 1)

	assert.ErrorIs(t, f.worker.Append(t.Context(), stale, 1, completed()), run.ErrFenced)
	assert.Equal(t, []string{stale.Token}, f.renew(stale))
	require.NoError(t, f.worker.Release(t.Context(), stale))
	_, err = f.worker.Claim(t.Context(), stale)
	assert.ErrorIs(t, err, run.ErrFenced)
	assert.Empty(t, f.reclaim(f.worker, term))
	assert.Equal(t, "second", f.field(stale.Run, "worker"))
	require.NoError(t, second.Append(t.Context(), claim.Lease, 1, completed()))
}

func TestARenewalWinsUntilAnotherWorkerHasClaimed(t *testing.T) {
	f := onRedis(t)
	lease, second := f.start(), f.consumer("second")
	f.stall(lease.Job)
	assert.Empty(t, f.renew(lease))
	assert.Empty(t, f.reclaim(second, term))

	f.stall(lease.Job)
	require.Len(t, f.reclaim(second, term), 1)
	assert.Empty(t, f.renew(lease))
	_, err := second.Claim(t.Context(), newLease(lease.Job))
	assert.ErrorIs(t, err, run.ErrFenced)
}

func TestReclaimLooksPastManyLiveJobs(t *testing.T) {
	f := onRedis(t)
	var last run.Lease
	for range 45 {
		last = f.start()
	}
	f.stall(last.Job)
	jobs, err := f.consumer("second").Reclaim(t.Context(), 1, term)
	require.NoError(t, err)
	assert.Equal(t, []run.Job{last.Job}, jobs)
}

func TestAReleasedJobIsFreeAtOnceAndSpendsNoAttempt(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		next := f.signals()
		claimed := f.start()
		f.enqueue()
		for _, lease := range []run.Lease{claimed, {Job: f.fetch()}} {
			require.NoError(t, f.worker.Release(t.Context(), lease))
			assert.Equal(t, run.Signal{}, next())
			assert.Equal(t, run.Pending, f.state(lease.Run).Status)
			assert.Equal(t, "0", f.field(lease.Run, "attempts"))
			assert.Equal(t, []run.Job{lease.Job}, f.reclaim(f.consumer("second"), term))
		}
		assert.ErrorIs(t, f.worker.Append(t.Context(), claimed, 0, turn("a")), run.ErrFenced)

		require.NoError(t, f.Cancel(t.Context(), acme, claimed.Run))
		assert.Equal(t, run.Signal{Cancelled: claimed.Run}, next())
	})
}

func TestARepeatedReleaseDoesNotFreeTheSameWorkersNextClaim(t *testing.T) {
	f := onRedis(t)
	old := f.start()
	require.NoError(t, f.worker.Release(t.Context(), old))
	f.claim(f.worker, f.reclaim(f.worker, term)[0])
	require.NoError(t, f.worker.Release(t.Context(), old))
	assert.Empty(t, f.reclaim(f.consumer("second"), term))
}

func TestADeadWorkersJobCanBePassedOnUnclaimed(t *testing.T) {
	f := onRedis(t)
	dead, second := f.start(), f.consumer("second")
	f.stall(dead.Job)
	require.NoError(t, second.Release(t.Context(), run.Lease{Job: f.reclaim(second, term)[0]}))
	assert.Len(t, f.reclaim(f.consumer("third"), term), 1)
}

func TestOnlyConsumersThatHoldNothingArePruned(t *testing.T) {
	f := onRedis(t)
	held, gone := f.start(), f.consumer("gone")
	f.enqueue()
	jobs, err := gone.Fetch(t.Context(), 1, time.Second)
	require.NoError(t, err)
	require.NoError(t, f.Cancel(t.Context(), acme, jobs[0].Run))
	consumers := func() int { return len(f.db.Client.XInfoConsumers(t.Context(), f.db.Keys.Jobs, store.Group).Val()) }

	f.sweep()
	require.Equal(t, 2, consumers())
	testenv.Until(t, "one is pruned", func() bool {
		require.NoError(t, f.Sweep(t.Context(), time.Millisecond))
		return consumers() == 1
	})
	assert.Equal(t, []run.Job{held.Job}, f.reclaim(gone, 0))
}

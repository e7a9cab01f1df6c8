package runs_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store/runs"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestEveryKeyOfARunExpires(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		id := f.submit(keyed(acme, "k", "f"))
		expect := func(keys int, want time.Duration) {
			t.Helper()
			ttls := f.ttls()
			assert.Len(t, ttls, keys)
			for _, ttl := range ttls {
				assert.InDelta(t, want.Seconds(), ttl.Seconds(), 60)
			}
			assert.WithinDuration(t, time.Now().Add(want), f.state(id).ExpiresAt, time.Minute)
		}
		expect(3, 11*time.Hour)
		lease := f.take().Lease
		f.append(lease, 0, turn("a"))
		f.append(lease, 1, turn("b"))
		expect(4, 11*time.Hour)
		f.append(lease, 2, completed())
		expect(4, time.Hour)
	})
}

func TestAStateTTLOfZeroKeepsRuns(t *testing.T) {
	opts := defaults()
	opts.StateTTL = 0
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		id := f.submit(keyed(acme, "k", "f"))
		assert.Equal(t, []time.Duration{-1, -1, -1}, f.ttls())
		require.NoError(t, f.Cancel(t.Context(), acme, id))
		f.sweep()
		assert.Equal(t, []time.Duration{-1, -1, -1, -1}, f.ttls())
		assert.Zero(t, f.state(id).ExpiresAt)
	})
}

func TestNothingIsLeftOfAnExpiredRun(t *testing.T) {
	opts := defaults()
	opts.StateTTL = 50 * time.Millisecond
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		f.append(f.start(), 0, completed())
		odd := keyed("a b:é", "k", "f")
		odd.Template = ""
		require.NoError(t, f.Cancel(t.Context(), odd.Tenant, f.submit(odd)))

		testenv.Until(t, "the keys expire", func() bool { return len(f.ttls()) == 0 })
		_, total := f.list(acme, run.Query{Limit: 9})
		assert.Zero(t, total)
		f.sweep()
		assert.Empty(t, f.keys())
		assert.Zero(t, f.queued())
	})
}

func TestARunThatWaitsTooLongFailsButARenewedOneDoesNot(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		opts := defaults()
		opts.MaxWait = time.Second
		f := open(t, url, opts)
		running, waiting := f.start(), f.enqueue()

		testenv.Until(t, "it fails", func() bool { f.renew(running); f.sweep(); return f.state(waiting).Status == run.Failed })
		f.sweep()
		assert.Contains(t, f.state(waiting).LastError, "DELIBERA_MAX_WAIT")
		assert.Len(t, f.log(waiting), 1)
		assert.Equal(t, run.Running, f.state(running.Run).Status)
		assert.Equal(t, 1, f.queued())
	})
}

func TestSettingARunAsideDoesNotStartItsWaitAgain(t *testing.T) {
	opts := defaults()
	opts.MaxWait = 5 * time.Second
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		deadline := func() float64 {
			return f.db.Client.ZRangeWithScores(t.Context(), f.db.Keys.Deadlines, 0, 0).Val()[0].Score
		}
		f.enqueue()
		first := deadline()
		testenv.Until(t, "it has waited", func() bool { return f.backlog().OldestWait > opts.MaxWait/100 })
		for range 2 {
			f.setAside(f.recall(run.Ready, 1)[0].Lease, never)
			assert.InDelta(t, first, deadline(), 0)
			assert.Greater(t, f.backlog().OldestWait, opts.MaxWait/100)
		}
		require.NoError(t, f.worker.Release(t.Context(), f.recall(run.Ready, 1)[0].Lease))
		assert.Greater(t, deadline(), first, "a run that was worked on waits afresh")
	})
}

func TestARunThatProgressedWaitsAfreshAfterItsWorkerDies(t *testing.T) {
	opts := defaults()
	opts.MaxWait = time.Second
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		id := f.enqueue()
		time.Sleep(opts.MaxWait)
		f.append(f.take().Lease, 0, turn("a"))
		f.setAside(f.retake().Lease, never)
		f.sweep()
		assert.Equal(t, run.Pending, f.state(id).Status)
	})
}

func TestARunsRetentionIsFixedWhenItIsQueued(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		hasty := defaults()
		hasty.StateTTL, hasty.MaxWait = time.Millisecond, time.Millisecond
		api, worker := open(t, url, defaults()), open(t, url, hasty)
		id := api.enqueue()
		worker.append(worker.take().Lease, 0, completed())
		time.Sleep(5 * time.Millisecond)
		worker.sweep()
		assert.WithinDuration(t, time.Now().Add(time.Hour), worker.state(id).ExpiresAt, time.Minute)
		assert.Greater(t, slices.Min(api.ttls()), 59*time.Minute)
	})
}

func TestClaimingARunThatWaitedLongStartsItsWaitAgain(t *testing.T) {
	opts := defaults()
	opts.MaxWait = time.Second
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		deadline := func() float64 {
			return f.db.Client.ZRangeWithScores(t.Context(), f.db.Keys.Deadlines, 0, 0).Val()[0].Score
		}
		f.enqueue()
		first := deadline()
		testenv.Until(t, "it has waited", func() bool { return f.backlog().OldestWait > opts.MaxWait/100 })
		f.take()
		assert.Greater(t, deadline(), first)
	})
}

func TestARunThatStartsWithEntriesExpiresWithThem(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		sub := submission(acme)
		sub.Entries = []run.Entry{turn("a")}
		f.submit(sub)
		ttls := f.ttls()
		assert.Len(t, ttls, 3)
		for _, ttl := range ttls {
			assert.InDelta(t, 11, ttl.Hours(), 0.1)
		}
	})
}

func TestOneSweepClearsMoreThanABatch(t *testing.T) {
	t.Parallel()
	opts := defaults()
	opts.MaxWait = 0
	f := open(t, storetest.Redis(t).URL, opts)
	for range 210 {
		require.NoError(t, f.db.Client.HSet(t.Context(), f.db.Keys.State+string(f.enqueue()), "format", runs.Format+1).Err())
	}
	for range 250 {
		f.enqueue()
	}
	f.sweep()
	_, failed := f.list(acme, run.Query{Status: run.Failed, Limit: 1})
	assert.Equal(t, 250, failed)
	assert.Equal(t, 210, f.queued(), "runs in a newer format stay, and hide none behind them")
}

func TestARunsExpiryIsTheSameEachTimeItIsRead(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		queued, err := f.Enqueue(t.Context(), submission(acme))
		require.NoError(t, err)
		sub := submission(acme)
		sub.Entries = []run.Entry{completed()}
		finished, err := f.Enqueue(t.Context(), sub)
		require.NoError(t, err)

		time.Sleep(10 * time.Millisecond) // for the clock to move

		for _, made := range []run.State{queued, finished} {
			assert.NotZero(t, made.ExpiresAt)
			assert.Equal(t, made.ExpiresAt, f.state(made.ID).ExpiresAt)
		}
	})
}

package runs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
)

func (f *fixture) decide(tenant run.Tenant, id run.ID, gate run.Entry) error {
	f.t.Helper()
	e, err := run.Decision{RequestID: gate.ID, Answer: run.Approve}.Entry(gate.Step)
	require.NoError(f.t, err)
	return f.Decide(f.t.Context(), tenant, id, gate.ID, e)
}

func TestAParkedRunHoldsNoWorkerAndKeepsItsPlaceUnderTheCap(t *testing.T) {
	opts := defaults()
	opts.MaxLen = 1
	onBoth(t, opts, func(t *testing.T, f *fixture) {
		id, gate := f.enqueue(), run.NewEntry(run.TypeGate, "gate")
		lease := f.take().Lease

		f.append(lease, 0, gate)
		f.append(lease, 0, gate) // as after a lost reply

		assert.Equal(t, run.AwaitingApproval, f.state(id).Status)
		assert.Equal(t, gate.ID, f.state(id).Last.ID)
		assert.Zero(t, f.queued())
		require.ErrorIs(t, f.tryAppend(lease, 1, turn("late")), run.ErrFenced)
		_, err := f.Enqueue(t.Context(), submission(acme))
		require.ErrorIs(t, err, run.ErrQueueFull)
		require.ErrorIs(t, f.decide("other", id, gate), run.ErrNotFound)

		require.NoError(t, f.decide(acme, id, gate))
		require.ErrorIs(t, f.decide(acme, id, gate), run.ErrNotPending)
		assert.Equal(t, run.Pending, f.state(id).Status)
		assert.Equal(t, 1, f.queued())
		assert.Len(t, f.log(id), 2)
	})
}

func TestADecisionSentAgainLeavesTheNextGateShut(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		id, first, second := f.enqueue(), run.NewEntry(run.TypeGate, "first"), run.NewEntry(run.TypeGate, "second")
		f.append(f.take().Lease, 0, first)
		require.NoError(t, f.decide(acme, id, first))
		f.append(f.take().Lease, 2, second)

		require.ErrorIs(t, f.decide(acme, id, first), run.ErrNotPending)

		assert.Equal(t, run.AwaitingApproval, f.state(id).Status)
		assert.Zero(t, f.queued())
		require.NoError(t, f.decide(acme, id, second))
	})
}

func TestWhatARunHoldsIsItsOwnUntilItEndsEvenWhileItIsParked(t *testing.T) {
	onBoth(t, defaults(), func(t *testing.T, f *fixture) {
		holding := func(tenant run.Tenant, name string) run.Submission {
			sub := submission(tenant)
			sub.Exclusive = name
			return sub
		}
		first := holding(acme, "site")
		id := f.submit(first)
		f.submit(first) // as after a lost reply
		lease := f.take().Lease
		require.NoError(t, f.Verify(t.Context(), lease))
		f.append(lease, 0, run.NewEntry(run.TypeGate, "gate"))
		require.ErrorIs(t, f.Verify(t.Context(), lease), run.ErrFenced)
		before := f.keys()

		_, err := f.Enqueue(t.Context(), holding(acme, "SITE"))

		require.ErrorIs(t, err, run.ErrInUse)
		require.ErrorContains(t, err, string(id))
		assert.ElementsMatch(t, before, f.keys())
		assert.Equal(t, "site", f.state(id).Exclusive)
		f.submit(holding(acme, "app"))
		f.submit(holding("other", "site"))
		require.NoError(t, f.Cancel(t.Context(), acme, id))
		f.submit(holding(acme, "site"))
	})
}

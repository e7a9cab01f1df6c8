package runs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/storetest"
)

func TestAPrimaryThatIsBeingReplacedPromisesNothing(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t)
	replica := primary.AddReplica()
	f, gate := open(t, primary.URL, defaults()), run.NewEntry(run.TypeGate, "gate")
	running, parked, queued := f.start(), f.start(), f.enqueue()
	f.append(parked, 0, gate)
	require.NoError(t, replica.Client.Do(t.Context(), "REPLICAOF", "NO", "ONE").Err())

	_, err := f.Enqueue(t.Context(), submission(acme))
	assert.ErrorIs(t, err, run.ErrUnavailable)
	assert.ErrorIs(t, f.Cancel(t.Context(), acme, queued), run.ErrUnavailable)
	assert.ErrorIs(t, f.decide(acme, parked.Run, gate), run.ErrUnavailable)
	assert.ErrorIs(t, f.tryAppend(running, 0, turn("a")), run.ErrUnavailable)
	_, _, err = f.worker.Take(t.Context(), wanting(1))
	assert.ErrorIs(t, err, run.ErrUnavailable)
	assert.Empty(t, f.renew(running), "a replica that is merely gone costs no lease")

	promoted := open(t, replica.URL, defaults())
	promoted.append(running, 0, turn("a"))
	assert.Equal(t, run.AwaitingApproval, promoted.state(parked.Run).Status)
	assert.Equal(t, queued, promoted.take().ID)
}

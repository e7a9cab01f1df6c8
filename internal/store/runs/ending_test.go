package runs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/storetest"
)

func TestNobodyIsShownAnEndingThatAFailoverWillUndo(t *testing.T) {
	t.Parallel()
	old := storetest.Redis(t)
	promoted := old.AddReplica()
	f := open(t, old.URL, defaults())
	safe, doomed, end := f.start(), f.start(), completed()
	f.append(safe, 0, end)
	assert.Equal(t, run.Completed, f.state(safe.Run).Status)
	assert.Equal(t, []run.Entry{end}, f.log(safe.Run))

	// The ending reaches the old primary in the moment before it misses its replica.
	defer promoted.Freeze()()
	require.ErrorIs(t, f.tryAppend(doomed, 0, completed()), run.ErrUnavailable)
	require.Equal(t, "Completed", f.field(doomed.Run, "status"))

	_, err := f.Tail(t.Context(), doomed.Run, 0, "")
	require.ErrorIs(t, err, run.ErrUnavailable)
	_, err = f.Get(t.Context(), acme, doomed.Run)
	require.ErrorIs(t, err, run.ErrUnavailable)
}

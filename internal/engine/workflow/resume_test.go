package workflow_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/test/rig/llmtest"
)

func editing(t *testing.T) *fixture {
	return implementing(t, files{"src/a.txt": "old\r\n"},
		read("src/a.txt"), write("src/a.txt", "new\n"), together(write("src/b.txt", "b\n"), write("src/b.txt", "bb\n")), done)
}

func TestACrashBeforeAnyEntryEndsWithTheSameFilesAndDigest(t *testing.T) {
	t.Parallel()
	whole := editing(t)
	want := whole.complete()

	// Every second append fails, so each entry is lost once after its work was done.
	f, appends, crash := editing(t), 0, errors.New("crash")
	f.log.Refuse = func(run.Entry) error {
		appends++
		return map[int]error{1: crash}[appends%2]
	}
	got, err := f.run()
	for errors.Is(err, crash) {
		got, err = f.run()
	}

	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, files{"src/a.txt": "new\r\n", "src/b.txt": "bb\n"}, f.files())
	assert.Len(t, f.log.All(), len(whole.log.All()))
	assert.Len(t, f.server.Calls(), 2*len(whole.server.Calls()), "only replies that were not stored are asked for again")
}

func TestReplayNeedsAWholeLog(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/a.txt", "a"), done)
	want := f.complete()
	spec, err := run.Encode(f.spec)
	require.NoError(t, err)
	entries := f.log.All()

	got, err := workflow.Replay(spec, entries)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	_, err = workflow.Replay(spec, entries[:len(entries)-1])
	require.ErrorContains(t, err, "the log ends before")
	_, err = workflow.Replay([]byte(`{"engine":99}`), entries)
	require.ErrorIs(t, err, run.ErrTooNew)
}

func TestADrainAfterEveryEntryRepeatsNoCall(t *testing.T) {
	t.Parallel()
	whole, f := editing(t), editing(t)
	want := whole.complete()

	got, err, workers := workflow.Result{}, run.ErrDraining, 0
	for ; errors.Is(err, run.ErrDraining); workers++ {
		drain, begin := context.WithCancelCause(t.Context())
		f.log.Refuse = func(run.Entry) error { begin(run.ErrDraining); return nil }
		got, err = f.runUntil(drain)
		begin(nil)
	}

	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Greater(t, workers, len(whole.server.Calls()))
	assert.Len(t, f.server.Calls(), len(whole.server.Calls()))
}

func TestALogThatLostItsEndIsMendedAndNothingRepeated(t *testing.T) {
	t.Parallel()
	whole, f := editing(t), editing(t)
	want, failedOver := whole.complete(), false
	f.log.Refuse = func(e run.Entry) error {
		if e.Type != workflow.TypeDiff || failedOver {
			return nil
		}
		f.log.Entries, failedOver = f.log.Entries[:len(f.log.Entries)/2], true
		return run.ErrDiverged
	}

	assert.Equal(t, want, f.complete())

	assert.True(t, failedOver)
	assert.Equal(t, want, f.state().Result())
	assert.Len(t, f.server.Calls(), len(whole.server.Calls()))
}

func TestAProviderThatRefusesFailsTheSessionAndIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/a.txt", "a"), llmtest.Response{Status: http.StatusUnauthorized, Error: "bad key"})

	_, first := f.run()
	calls := len(f.server.Calls())
	_, second := f.run()

	require.ErrorContains(t, first, "stage implementer failed: test/m")
	require.EqualError(t, second, first.Error())
	assert.Len(t, f.server.Calls(), calls)
	assert.Equal(t, workflow.TaskClaimed, f.state().Tasks[0].Status)
}

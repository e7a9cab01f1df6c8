package run_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/queue/run"
)

// A memoryLog has no lock, so the race detector sees appends that overlap.
type memoryLog struct {
	entries []run.Entry
	waiting []string
	// fault, if set, may refuse an append that would have succeeded.
	fault func() error
}

func (l *memoryLog) Append(_ context.Context, position int, e run.Entry) error {
	if position != len(l.entries) {
		return run.ErrDiverged
	}
	if l.fault != nil {
		if err := l.fault(); err != nil {
			return err
		}
	}
	l.entries = append(l.entries, e)
	return nil
}

func (l *memoryLog) Load(context.Context) ([]run.Entry, error) { return slices.Clone(l.entries), nil }
func (l *memoryLog) SetWaiting(_ context.Context, on string)   { l.waiting = append(l.waiting, on) }

func entry(step run.Step) run.Entry { return run.NewEntry("turn", step) }

func TestAStepIsStoredOnce(t *testing.T) {
	t.Parallel()
	first := entry("a")
	log := &memoryLog{entries: []run.Entry{first}}
	j := run.NewJournal(t.Context(), log, log.entries)
	require.NoError(t, j.Append(t.Context(), entry("a")))
	require.NoError(t, run.Record(t.Context(), j, entry("b"), "x < y"))

	got, ok := j.Lookup("a")
	assert.True(t, ok)
	assert.Equal(t, first, got)
	require.Len(t, log.entries, 2)
	assert.Equal(t, `"x < y"`, string(log.entries[1].Data))
	text, err := run.Decode[string](log.entries[1])
	require.NoError(t, err)
	assert.Equal(t, "x < y", text)
}

func TestAJournalPassesOverARepeatedStepAndAppendsAfterIt(t *testing.T) {
	t.Parallel()
	a, b, c := entry("a"), entry("b"), entry("c")
	log := &memoryLog{entries: []run.Entry{a, entry("a"), b}}
	j := run.NewJournal(t.Context(), log, log.entries)

	require.NoError(t, j.Append(t.Context(), c))

	assert.Equal(t, []run.Entry{a, b, c}, j.Entries())
	got, _ := j.Lookup("a")
	assert.Equal(t, a, got)
	assert.Equal(t, []run.Entry{b, c}, log.entries[2:])
}

func TestAppendsFromManyGoroutinesAreSerialised(t *testing.T) {
	t.Parallel()
	log := &memoryLog{}
	j := run.NewJournal(t.Context(), log, nil)
	require.NoError(t, run.Each([]run.Step{"a", "b", "c", "a", "b", "c"}, func(step run.Step) error {
		return j.Append(t.Context(), entry(step))
	}))
	assert.Len(t, log.entries, 3)
	assert.Equal(t, log.entries, j.Entries())
}

func TestARefusedStepIsNotDone(t *testing.T) {
	t.Parallel()
	j := run.NewJournal(t.Context(), &memoryLog{fault: func() error { return run.ErrFenced }}, nil)
	require.ErrorIs(t, j.Append(t.Context(), entry("a")), run.ErrFenced)
	_, done := j.Lookup("a")
	assert.False(t, done)
}

func TestAnAppendThatWasAppliedUnseenIsAdopted(t *testing.T) {
	t.Parallel()
	unseen, next := entry("a"), entry("b")
	log := &memoryLog{entries: []run.Entry{unseen}}
	j := run.NewJournal(t.Context(), log, nil)
	require.NoError(t, j.Append(t.Context(), entry("a")))
	require.NoError(t, j.Append(t.Context(), next))
	assert.Equal(t, []run.Entry{unseen, next}, log.entries)
}

func TestNoAcknowledgedStepIsLostWithTheTailOfTheLog(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		log := &memoryLog{fault: func() error {
			return rapid.SampledFrom([]error{nil, nil, nil, context.Canceled}).Draw(t, "fault")
		}}
		j := run.NewJournal(ctx, log, nil)
		var acknowledged []run.Entry
		for i := range rapid.IntRange(1, 12).Draw(t, "steps") {
			log.entries = log.entries[:rapid.IntRange(0, len(log.entries)).Draw(t, "kept")]
			if e := entry(run.Step(fmt.Sprint(i))); j.Append(ctx, e) == nil {
				acknowledged = append(acknowledged, e)
				require.Equal(t, acknowledged, log.entries)
			}
			for _, e := range acknowledged {
				_, done := j.Lookup(e.Step)
				require.True(t, done, "step %s would be paid for again", e.Step)
			}
		}
	})
}

func TestWaitingShowsEveryHeldStepAndWritesOnlyChanges(t *testing.T) {
	t.Parallel()
	log := &memoryLog{}
	j := run.NewJournal(t.Context(), log, nil)
	for _, change := range [][2]string{{"a", ""}, {"b", "B"}, {"b", "B"}, {"a", "A"}, {"b", ""}, {"a", ""}} {
		j.Waiting(t.Context(), run.Step(change[0]), change[1])
	}
	assert.Equal(t, []string{"B", "A; B", "A", ""}, log.waiting)
}

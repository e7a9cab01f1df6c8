package debate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
)

func TestARetryRefusesALogWithAnEntryThatItCannotJudge(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, agree)
	f.complete()

	_, err := debate.ForRetry(append(f.log.All(), run.NewEntry("of-a-later-release", "later")))

	assert.ErrorIs(t, err, run.ErrTooNew)
	assert.ErrorContains(t, err, "of-a-later-release")
}

func TestARetryKeepsEveryAnswerAndIsNotBilledForIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, agree)
	want := f.complete()
	calls := len(f.server.Calls())

	kept, err := debate.ForRetry(append(f.log.All(), run.NewEntry(run.TypeCancelled, run.StepEnd)))
	require.NoError(t, err)
	f.log.Entries = kept

	assert.Equal(t, want, f.complete())
	assert.Len(t, f.server.Calls(), calls)
	for _, e := range kept {
		assert.Zero(t, e.Usage, e.Step)
	}
}

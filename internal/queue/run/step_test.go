package run_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
)

func TestAStepIsWorkedOnceAndGivesTheSameValueAfterAResume(t *testing.T) {
	t.Parallel()
	log, calls := new(memoryLog), 0
	work := func() (string, run.Usage, error) {
		calls++
		return "JSON cannot keep \xff", run.Usage{InputTokens: 7}, nil
	}

	first, err := run.Do(t.Context(), run.NewJournal(t.Context(), log, nil).Within("part/"), entry("a").InRound(2), work)
	require.NoError(t, err)
	resumed, err := run.Do(t.Context(), run.NewJournal(t.Context(), log, log.entries), entry("part/a"), work)
	require.NoError(t, err)

	assert.Equal(t, first, resumed)
	assert.Equal(t, 1, calls)
	require.Len(t, log.entries, 1)
	assert.Equal(t, 7, log.entries[0].Usage.InputTokens)
	assert.Equal(t, 2, log.entries[0].Round)
}

func TestAStepThatFailsIsNotStored(t *testing.T) {
	t.Parallel()
	log, failure := new(memoryLog), errors.New("no answer")

	_, err := run.Do(t.Context(), run.NewJournal(t.Context(), log, nil), entry("a"), func() (int, run.Usage, error) {
		return 1, run.Usage{}, failure
	})

	assert.ErrorIs(t, err, failure)
	assert.Empty(t, log.entries)
}

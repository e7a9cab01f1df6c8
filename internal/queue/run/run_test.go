package run_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
)

func TestAnIDIsReadInAnyCaseAndAnythingElseIsNotFound(t *testing.T) {
	t.Parallel()
	id := run.NewID()
	assert.Less(t, id, run.NewID())
	got, err := run.ParseID(strings.ToUpper(string(id)))
	require.NoError(t, err)
	assert.Equal(t, id, got)
	_, err = run.ParseID("../jobs")
	assert.ErrorIs(t, err, run.ErrNotFound)
}

func TestATenantIsShortAndPrintable(t *testing.T) {
	t.Parallel()
	for name, valid := range map[string]bool{
		"Acme Inc.": true, strings.Repeat("é", 128): true,
		"": false, strings.Repeat("a", 129): false, "a\nb": false, "\xff": false,
	} {
		_, err := run.ParseTenant(name)
		assert.Equal(t, valid, err == nil, "%q", name)
	}
}

func TestOnlyAWellFormedCursorHasAPosition(t *testing.T) {
	t.Parallel()
	position, ok := run.CursorAt(7, entry("a")).Position()
	assert.True(t, ok)
	assert.Equal(t, 7, position)
	for _, cursor := range []run.Cursor{"", "-1-abc", "x-abc", "99999999999999999999-abc"} {
		_, ok := cursor.Position()
		assert.False(t, ok, cursor)
	}
}

func TestEachFinishesTheOthersWhenOneFailsOrPanics(t *testing.T) {
	t.Parallel()
	var finished atomic.Bool
	err := run.Each([]func() error{
		func() error { panic("boom") },
		func() error { return io.EOF },
		func() error { finished.Store(true); return nil },
	}, func(fn func() error) error { return fn() })
	var panicked *run.PanicError
	require.ErrorAs(t, err, &panicked)
	assert.Equal(t, "boom", panicked.Value)
	assert.ErrorIs(t, err, io.EOF)
	assert.True(t, finished.Load())
}

func TestBackoffGrowsToASecondAndStopsWithItsContext(t *testing.T) {
	t.Parallel()
	var b run.Backoff
	assert.Less(t, b.Next(), 50*time.Millisecond)
	for range 100 {
		assert.Less(t, b.Next(), time.Second)
	}
	assert.GreaterOrEqual(t, b.Next(), time.Second/2)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.False(t, b.Wait(ctx))
	assert.False(t, b.First())
	b.Reset()
	assert.True(t, b.First())
}

package mcp

import (
	"context"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAQuietCallSendsSomethingEveryFifteenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		forAMinute := func(c *call) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute+time.Second)
			defer cancel()
			c.keepAlive(ctx)
		}
		var comments strings.Builder
		var steps []int

		forAMinute(&call{out: &comments})
		forAMinute(&call{notify: func(step int, _ string) { steps = append(steps, step) }})

		assert.Equal(t, strings.Repeat(": still here\n\n", 4), comments.String())
		assert.Equal(t, []int{1, 2, 3, 4}, steps)
	})
}

// timedWriter notes the deadline that each flush runs under.
type timedWriter struct {
	*httptest.ResponseRecorder
	deadline time.Time
	flushes  []time.Time
}

func (w *timedWriter) SetWriteDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

func (w *timedWriter) Flush() { w.flushes = append(w.flushes, w.deadline) }

func TestAWriteHasADeadlineAndTheWaitAfterItHasNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &timedWriter{ResponseRecorder: httptest.NewRecorder()}

		_, err := io.WriteString(newStream(w), "event")

		require.NoError(t, err)
		assert.Equal(t, []time.Time{time.Now().Add(writeTimeout)}, w.flushes)
		assert.Zero(t, w.deadline)
	})
}

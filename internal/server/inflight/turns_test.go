package inflight_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/internal/server/inflight"
)

func TestOneTenantNeverHasEveryTurn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		turns := inflight.NewTurns()
		done, err := turns.Take(t.Context(), "busy")
		require.NoError(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = turns.Take(ctx, "busy")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = turns.Take(t.Context(), "other")
		require.NoError(t, err)

		done()
		_, err = turns.Take(t.Context(), "busy")
		require.NoError(t, err)
	})
}

package inflight_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/internal/server/inflight"
)

func TestOneTenantNeverHasEverySlot(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		slots := inflight.NewSlots()
		done, err := slots.Take(t.Context(), "busy")
		require.NoError(t, err)

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = slots.Take(ctx, "busy")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		_, err = slots.Take(t.Context(), "other")
		require.NoError(t, err)

		done()
		_, err = slots.Take(t.Context(), "busy")
		require.NoError(t, err)
	})
}

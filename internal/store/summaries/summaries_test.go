package summaries_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/internal/store/runs"
	"delibera/internal/store/summaries"
	"delibera/test/rig/storetest"
)

func TestASummaryIsKeptForItsRunsRetentionAndNeverWithoutItsRun(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		db, err := store.Open(url, "delibera:")
		require.NoError(t, err)
		t.Cleanup(func() { _ = db.Close() })
		s := summaries.New(db, 100*time.Hour)
		put := func(id run.ID) []byte {
			require.NoError(t, s.Put(t.Context(), id, []byte("{}")))
			value, err := s.Get(t.Context(), id)
			require.NoError(t, err)
			return value
		}

		for _, retention := range []time.Duration{time.Hour, 0} {
			state, err := runs.New(db, runs.Options{MaxLen: 10, StateTTL: retention, MaxWait: 24 * time.Hour}).Enqueue(t.Context(),
				run.Submission{Header: run.Header{ID: run.NewID(), Kind: "session", Tenant: "acme"}, Spec: []byte("{}")})
			require.NoError(t, err)
			assert.Equal(t, "{}", string(put(state.ID)))
			assert.InDelta(t, retention, db.Client.PTTL(t.Context(), db.Keys.Summary+string(state.ID)).Val(), float64(time.Minute))
		}
		assert.Nil(t, put(run.NewID()))
	})
}

package corpora

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/test/rig/storetest"
)

func TestACorpusWhoseSlotIsMovingIsUnavailableAndNotMissing(t *testing.T) {
	t.Parallel()
	from := storetest.Cluster(t)
	to, db := from.AddNode(), open(t, from.URL)
	catalog := NewCatalog(db)
	require.NoError(t, catalog.Create(t.Context(), "acme", corpus.Corpus{ID: "c", Name: "policies", Store: "redis", CreatedAt: time.Now()}))

	from.MoveSlot(db.Keys.Corpora, to, func() {
		_, err := catalog.Snapshot(t.Context(), "acme", "c")
		assert.ErrorIs(t, err, corpus.ErrUnavailable)
	})
	_, err := catalog.Snapshot(t.Context(), "acme", "c")
	assert.NoError(t, err)
}

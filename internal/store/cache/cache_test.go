package cache_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/store/cache"
)

func TestAValueLastsForItsTimeAndPruningSparesAllElse(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "not made yet")
	files := cache.NewFiles(dir, time.Hour)
	get := func(key string) string {
		value, err := files.Get(t.Context(), key)
		require.NoError(t, err)
		return string(value)
	}
	require.NoError(t, files.Prune())
	assert.Empty(t, get("aa"))

	for _, key := range []string{"aa", "bb"} {
		require.NoError(t, files.Put(t.Context(), key, []byte("first")))
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes.json"), nil, 0o600))
	names, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, name := range names {
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	require.NoError(t, files.Put(t.Context(), "bb", []byte("second")))

	assert.Empty(t, get("aa"))
	require.NoError(t, files.Prune())
	assert.Equal(t, "second", get("bb"))
	left, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, names[1:], left)
}

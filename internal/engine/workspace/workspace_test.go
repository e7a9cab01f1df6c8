package workspace_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workspace"
	"delibera/internal/queue/run"
)

func open(t *testing.T, root string) (*workspace.Workspace, string) {
	t.Helper()
	dir := filepath.Join(root, "acme", "site")
	require.NoError(t, os.MkdirAll(dir, 0o750))
	w, err := workspace.Open(root, "acme", "site")
	require.NoError(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w, dir
}

func TestAWorkspaceIsOneRealFolderOfItsTenant(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	open(t, root)
	require.NoError(t, os.Symlink("site", filepath.Join(root, "acme", "alias")))
	for _, tc := range []struct {
		tenant run.Tenant
		name   string
	}{{"other", "site"}, {"other", "../acme/site"}, {"..", "site"}, {"acme", "."}, {"acme", ""}, {"acme", "alias"}, {".locks", "acme"}} {
		_, err := workspace.Open(root, tc.tenant, tc.name)
		require.Error(t, err, "%v", tc)
		assert.NotContains(t, err.Error(), root)
	}
}

func TestAWriteKeepsTheModeAndClearsWhatACrashLeft(t *testing.T) {
	t.Parallel()
	w, dir := open(t, t.TempDir())
	script := filepath.Join(dir, "run.sh")
	require.NoError(t, os.WriteFile(script, []byte("old"), 0o600))
	require.NoError(t, os.Chmod(script, 0o500))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".delibera-write"), []byte("ha"), 0o600))

	require.NoError(t, w.Write("run.sh", "new\r\n"))

	text, err := w.Read("run.sh")
	require.NoError(t, err)
	assert.Equal(t, "new\r\n", text)
	info, err := os.Stat(script)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o500), info.Mode().Perm())
	paths, _, err := w.List(".", 10)
	require.NoError(t, err)
	assert.Equal(t, []string{"run.sh"}, paths)
}

func TestOneHolderHasTheLockAtATime(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	first, _ := open(t, root)
	second, _ := open(t, root)
	unlock, err := first.Lock(t.Context())
	require.NoError(t, err)

	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = second.Lock(brief)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	unlock()
	unlock, err = second.Lock(t.Context())
	require.NoError(t, err)
	unlock()
}

func TestAScopeCoversFilesFoldersAndPatterns(t *testing.T) {
	t.Parallel()
	scope, err := workspace.ParseScope([]string{"./src/", ` cmd\main.go`, "docs/**/*.md", "app/[id]"})
	require.NoError(t, err)
	for path, want := range map[string]bool{
		"src/a/b.go": true, "cmd/main.go": true, "docs/a.md": true, "docs/x/a.md": true, "app/[id]/page.tsx": true,
		"src2/a.go": false, "cmd/main.go.bak": false, "docs/a.txt": false, "SRC/a.go": false,
	} {
		assert.Equal(t, want, scope.Covers(path), path)
	}
}

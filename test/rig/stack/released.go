package stack

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// released is the commit of the first release, whose programs store runs in format 1.
const released = "0c11a15"

// Released builds the programs of the first release, from the history of the checkout at root. A
// shallow clone has none, so the test is skipped.
func Released(t testing.TB, root string) Binaries {
	t.Helper()
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	out, err := testenv.Command(t, "git", "-C", root, "archive", "-o", archive, released).CombinedOutput()
	if err != nil {
		t.Skipf("this checkout lacks the commit %s: %s", released, out)
	}
	testenv.Output(t, testenv.Command(t, "tar", "-xf", archive, "-C", source))
	binaries, err := BuildFrom(t.Context(), source, t.TempDir())
	require.NoError(t, err)
	return binaries
}

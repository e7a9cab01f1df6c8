package ingest

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPDFThatAsksForGigabytesAtOnceNeverGetsThem(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, pdfFlag)
	// The library makes a table with a row for every object number up to this one.
	cmd.Stdin = bytes.NewReader(bytes.Replace(pdfOf("", ""), []byte("xref\n0 "), []byte("xref\n60000000 "), 1))
	require.Error(t, cmd.Run())
	usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	require.True(t, ok)
	assert.Less(t, int64(usage.Maxrss)>>10, int64(1024), "MiB") //nolint:unconvert // it has 32 bits on some machines
}

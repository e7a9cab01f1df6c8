// Package testenv is what every test needs from the machine: programs, processes,
// ports, files and waits. It imports nothing of this module, and only tests and
// their rigs import it.
package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Program returns the path of a program on PATH. Without it the test is
// skipped, so that `go test` needs only Go; but with CI=true it fails, so that
// a green build has always run against the real thing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("%s is required when CI=true: %v", name, err)
	default:
		t.Skipf("%s is not on PATH; `. .ci/tools` installs it", name)
	}
	return path
}

// FreeAddr returns a loopback host:port on which nothing was listening.
func FreeAddr(t testing.TB) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// ReadFile returns the text of a file that must exist.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// WriteFile writes a file in dir, and returns its path.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

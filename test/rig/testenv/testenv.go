// Package testenv finds what tests need from the machine. It imports nothing
// of this module, and only tests and their helpers import it.
package testenv

import (
	"net"
	"os"
	"os/exec"
	"testing"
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
	if err != nil {
		t.Fatalf("find a free port: %v", err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

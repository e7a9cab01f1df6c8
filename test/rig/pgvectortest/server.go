// Package pgvectortest starts a real Postgres with pgvector. Only tests import it.
package pgvectortest

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// Password is that of the superuser, delibera.
const Password = "pg-test-secret"

// URL starts a server that lasts as long as the test, with an empty database.
// It uses the initdb and postgres on PATH. Postgres refuses to run as root, so
// root runs them as nobody, who must be able to read them.
func URL(t testing.TB) string {
	t.Helper()
	initdb, postgres := testenv.Program(t, "initdb"), testenv.Program(t, "postgres")
	dir, err := os.MkdirTemp("", "pgvector") //nolint:usetesting // nobody cannot enter the parent of t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o600))
	if os.Geteuid() == 0 {
		output, err := exec.CommandContext(t.Context(), "chown", "-R", "nobody", dir).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	output, err := command(t, dir, initdb, "--pgdata=data", "--username=delibera", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", output)

	// Another test may take a port between its being found free and its use.
	var said string
	for range 3 {
		addr := testenv.FreeAddr(t)
		var ready bool
		if said, ready = start(t, dir, postgres, addr); ready {
			url := "postgres://delibera:" + Password + "@" + addr + "/postgres?sslmode=disable"
			requireExtension(t, url, postgres)
			return url
		}
	}
	t.Fatalf("postgres did not start:\n%s", said)
	return ""
}

// command outlives the test's context, so that other cleanups can use the server.
func command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	if os.Geteuid() == 0 {
		args = append([]string{testenv.Program(t, "setpriv"), "--reuid=nobody", "--regid=65534", "--clear-groups"}, args...)
	}
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), args[0], args[1:]...)
	cmd.Dir = dir
	return cmd
}

func start(t testing.TB, dir, postgres, addr string) (said string, ready bool) {
	t.Helper()
	host, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	cmd := command(t, dir, postgres, "-D", "data", "-h", host, "-p", port, "-F", "-c", "unix_socket_directories=")
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	// SIGQUIT ends the server's children too, and frees its shared memory.
	quit := func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }
	t.Cleanup(func() {
		quit()
		_ = cmd.Wait()
	})
	defer time.AfterFunc(time.Minute, quit).Stop()

	var lines []string
	for scanner := bufio.NewScanner(log); scanner.Scan(); {
		if strings.Contains(scanner.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "", true
		}
		lines = append(lines, scanner.Text())
	}
	return strings.Join(lines, "\n"), false
}

// requireExtension treats a Postgres without pgvector as testenv does a missing program.
func requireExtension(t testing.TB, url, postgres string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var available bool
	require.NoError(t, conn.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector')`).Scan(&available))
	switch {
	case available:
	case os.Getenv("CI") == "true":
		t.Fatalf("%s lacks pgvector, which is required when CI=true", postgres)
	default:
		t.Skipf("%s lacks pgvector; `. .ci/tools` installs one that has it", postgres)
	}
}

// Package pgvectortest starts a real Postgres with pgvector. It imports none of the product.
package pgvectortest

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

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
	testenv.WriteFile(t, dir, "password", Password)
	if os.Geteuid() == 0 {
		testenv.Output(t, testenv.Command(t, "chown", "-R", "nobody", dir))
	}
	testenv.Output(t, command(t, dir, initdb, "--pgdata=data", "--username=delibera", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"))

	// Another test may take a port between its being found free and its use.
	for range 3 {
		addr := testenv.FreeAddr(t)
		host, port, _ := strings.Cut(addr, ":")
		cmd := command(t, dir, postgres, "-D", "data", "-h", host, "-p", port, "-F", "-c", "unix_socket_directories=")
		// SIGQUIT ends the server's children too, and frees its shared memory.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
		if testenv.Start(t, cmd).Ready("ready to accept connections") {
			url := "postgres://delibera:" + Password + "@" + addr + "/postgres?sslmode=disable"
			requireExtension(t, url, postgres)
			return url
		}
	}
	t.Fatal("postgres did not start")
	return ""
}

// command prepares a program to run in dir, as nobody if the test runs as root.
func command(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"}, args...)
	}
	cmd := testenv.Command(t, args[0], args[1:]...)
	cmd.Dir = dir
	return cmd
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

package storetest

import (
	"net"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

const program = "redis-server"

// A Server is a redis-server process that ends with its test.
type Server struct {
	URL  string
	Addr string
	// Client is for looking at what the code under test did.
	Client *redis.Client

	t       testing.TB
	dir     string
	args    []string
	process *testenv.Process // nil unless it runs
}

// Redis starts redis-server on a free loopback port, in a temporary directory.
// It saves nothing unless args, which are added to its command line, say so.
func Redis(t testing.TB, args ...string) *Server {
	t.Helper()
	dir := t.TempDir()
	// Sentinel insists on a file that it can rewrite.
	config := testenv.WriteFile(t, dir, "redis.conf", "")
	s := &Server{t: t, dir: dir, args: append([]string{config, "--bind", "127.0.0.1", "--dir", dir, "--save", ""}, args...)}
	// One cleanup serves every restart, so that the server outlives whatever the
	// test started after it.
	t.Cleanup(s.Kill)
	s.launch(func() { s.Addr = testenv.FreeAddr(t) })
	s.URL = "redis://" + s.Addr
	s.Client = redis.NewClient(&redis.Options{Addr: s.Addr})
	t.Cleanup(func() { _ = s.Client.Close() })
	return s
}

// Kill sends SIGKILL, and waits for the process to end.
func (s *Server) Kill() {
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}

// Freeze stops the process, and leaves its connections open, until thaw is called.
func (s *Server) Freeze() (thaw func()) {
	s.process.Signal(syscall.SIGSTOP)
	return func() { s.process.Signal(syscall.SIGCONT) }
}

// Start brings a killed server back, on the same port and with the same files.
func (s *Server) Start() {
	s.t.Helper()
	require.Nil(s.t, s.process, "the server is running")
	s.launch(func() {})
}

// AOF returns the path of the append-only file that the server is writing to.
func (s *Server) AOF() string {
	s.t.Helper()
	dir := filepath.Join(s.dir, "appendonlydir")
	manifest := testenv.ReadFile(s.t, filepath.Join(dir, "appendonly.aof.manifest"))
	files := regexp.MustCompile(`\S+\.incr\.aof`).FindAllString(manifest, -1)
	require.NotEmpty(s.t, files)
	return filepath.Join(dir, files[len(files)-1])
}

// launch tries more than once, because another test may take a port between
// its being found free and its use.
func (s *Server) launch(prepare func()) {
	s.t.Helper()
	var output string
	for attempt := range 5 {
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
		prepare()
		args := slices.Insert(slices.Clone(s.args), 1, "--port", port(s.Addr))
		s.process = testenv.Spawn(s.t, testenv.Command(s.t, program, args...))
		// The log is asked and not the port, where another test's server could answer.
		if s.process.Ready("Ready to accept connections|Sentinel ID is") {
			return
		}
		output = s.process.Logs.String()
	}
	s.t.Fatalf("%s did not start:\n%s", program, output)
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

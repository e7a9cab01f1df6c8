package storetest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

	t    testing.TB
	path string
	dir  string
	args []string
	kill func() // nil unless the process runs
}

// Redis starts redis-server on a free loopback port, in a temporary directory.
// It saves nothing unless args, which are added to its command line, say so.
func Redis(t testing.TB, args ...string) *Server {
	t.Helper()
	s := &Server{t: t, path: testenv.Program(t, program), dir: t.TempDir(), args: args}
	// Sentinel insists on a file that it can rewrite.
	require.NoError(t, os.WriteFile(s.config(), nil, 0o600))
	t.Cleanup(s.Kill)
	s.launch(func() { s.Addr = testenv.FreeAddr(t) })
	s.URL = "redis://" + s.Addr
	s.Client = redis.NewClient(&redis.Options{Addr: s.Addr})
	t.Cleanup(func() { _ = s.Client.Close() })
	return s
}

// Kill sends SIGKILL, and waits for the process to end.
func (s *Server) Kill() {
	if s.kill != nil {
		s.kill()
		s.kill = nil
	}
}

// Start brings a killed server back, on the same port and with the same files.
func (s *Server) Start() {
	s.t.Helper()
	require.Nil(s.t, s.kill, "the server is running")
	s.launch(func() {})
}

func (s *Server) config() string { return filepath.Join(s.dir, "redis.conf") }

// launch tries more than once, because another test may take a port between
// its being found free and its use.
func (s *Server) launch(prepare func()) {
	s.t.Helper()
	var err error
	for attempt := range 5 {
		time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
		prepare()
		if err = s.spawn(); err == nil {
			return
		}
		s.Kill()
	}
	require.NoError(s.t, err)
}

// spawn takes the process's own word that it is ready. An answer on the port
// could come from another test's server.
func (s *Server) spawn() error {
	host, port, err := net.SplitHostPort(s.Addr)
	if err != nil {
		return err
	}
	args := append([]string{s.config(), "--bind", host, "--port", port, "--dir", s.dir, "--save", ""}, s.args...)
	cmd := exec.Command(s.path, args...) //nolint:gosec,noctx // it must outlive the test's context, for other cleanups
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	s.kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	patience := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
	defer patience.Stop()

	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		line := lines.Text()
		if strings.Contains(line, "Ready to accept connections") || strings.Contains(line, "Sentinel ID is") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return nil
		}
		said.WriteString(line + "\n")
	}
	return fmt.Errorf("%s did not start:\n%s", program, said.String())
}

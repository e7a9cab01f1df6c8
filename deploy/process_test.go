//go:build deploy

package deploy

import (
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/apptest"
	"delibera/test/rig/testenv"
)

// An environ is a process's variables, by name.
type environ map[string]string

// with returns e under more variables.
func (e environ) with(more environ) environ {
	all := environ{}
	maps.Copy(all, e)
	maps.Copy(all, more)
	return all
}

// list is never nil, which exec takes to mean the test's own environment.
func (e environ) list() []string {
	list := []string{}
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}

// command prepares a program to run in the module's root.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...) //nolint:noctx // cleanups run commands too
	cmd.Dir = ".."
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// A process runs until its test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	logs   apptest.Logs
	exited chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.logs, &p.logs, time.Second
	// In a group of its own, its children can be ended with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // ProcessState has the result
	}()
	t.Cleanup(func() {
		if p.running() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			<-p.exited
		}
		if logs := p.logs.String(); t.Failed() {
			t.Logf("the output of %s ends:\n%s", cmd.Path, logs[max(0, len(logs)-2000):])
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// until waits for a condition, which a process that has exited will never meet.
func (p *process) until(what string, holds func() bool) {
	p.t.Helper()
	apptest.Until(p.t, what, func() bool {
		require.True(p.t, p.running(), "%s exited before %s", p.cmd.Path, what)
		return holds()
	})
}

// awaitOK waits until a GET is answered with 200.
func (p *process) awaitOK(url string) {
	p.t.Helper()
	client := apptest.NewClient(p.t, "")
	p.until(url+" answers", func() bool {
		reply, err := client.Try(http.MethodGet, url, "")
		return err == nil && reply.Status == http.StatusOK
	})
}

package testenv

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A Process is a program that a test has started.
type Process struct {
	// Logs are all that the program has written, to either stream.
	Logs Logs
	// Timeout bounds each wait for the process. It starts as [Patience].
	Timeout time.Duration

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed
}

// Start runs a [Command] until the test ends, and then stops it with cmd.Cancel,
// which sends SIGKILL unless the caller has replaced it. If the test has failed,
// the end of the program's output is logged.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := Spawn(t, cmd)
	t.Cleanup(func() {
		if p.Running() {
			_ = cmd.Cancel() // it fails only if the process has just exited
			defer time.AfterFunc(p.Timeout, p.Kill).Stop()
			<-p.exited
		}
		if t.Failed() {
			t.Logf("the output of %s ends:\n%s", cmd.Path, p.Logs.Tail())
		}
	})
	return p
}

// Spawn is [Start] for a caller that kills the process itself.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Timeout: Patience, t: t, cmd: cmd, exited: make(chan struct{})}
	// Without a WaitDelay, a child that outlived the process would block Wait
	// for as long as it kept the output open.
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.Logs, &p.Logs, 10*time.Second
	require.NoError(t, cmd.Start())
	go func() {
		defer close(p.exited)
		p.err = cmd.Wait()
	}()
	return p
}

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Until waits for a condition. It fails the test at once if the process exits first.
func (p *Process) Until(what string, done func() bool) {
	p.t.Helper()
	poll(p.t, p.Timeout, what, func() bool {
		// This is read first, since a process may meet the condition and then exit.
		running := p.Running()
		met := done()
		require.True(p.t, met || running, "%s exited before %s", p.cmd.Path, what)
		return met
	})
}

// Await waits for a regular expression in the output, and returns the match and
// its groups.
func (p *Process) Await(pattern string) (match []string) {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	p.Until("it writes "+pattern, func() bool {
		match = wanted.FindStringSubmatch(p.Logs.String())
		return match != nil
	})
	return match
}

// Ready waits for a regular expression in the output, and reports false if the
// process exits without writing it. It suits a server that may have lost its
// port to another test, and can be started again.
func (p *Process) Ready(pattern string) bool {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	p.Until("it writes "+pattern, func() bool { return !p.Running() || wanted.MatchString(p.Logs.String()) })
	return p.Running()
}

// AwaitOK waits until a GET of the URL is answered with 200.
func (p *Process) AwaitOK(url string) {
	p.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: p.Timeout}
	p.Until(url+" answers", func() bool {
		resp, err := client.Get(url) //nolint:noctx // the client has a timeout
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
}

// Signal sends a signal, and does not wait for its effect.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to exit, and returns nil if its status is 0.
func (p *Process) Wait() error {
	p.t.Helper()
	poll(p.t, p.Timeout, p.cmd.Path+" exits", func() bool { return !p.Running() })
	return p.err
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop() error {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL, unless the process has exited, and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it fails only for a process that has exited
	<-p.exited
}

// ID is the process's id.
func (p *Process) ID() int { return p.cmd.Process.Pid }

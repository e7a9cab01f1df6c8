package stack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Process is a running program. Whoever starts one must end it.
type Process struct {
	cmd    *exec.Cmd
	output output
	exited chan struct{}
	err    error // set before exited is closed
}

// Start runs a program on exactly the given environment.
func Start(path string, env Env, args ...string) (*Process, error) {
	p := &Process{cmd: exec.Command(path, args...), exited: make(chan struct{})} //nolint:noctx // it ends by a signal of the caller's choosing
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = env.List(), &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		p.err = p.cmd.Wait()
	}()
	return p, nil
}

// Output is all that the process has written, to either stream.
func (p *Process) Output() string { return p.output.String() }

// Await waits for a regular expression in the output, and returns the match
// and its groups.
func (p *Process) Await(ctx context.Context, pattern string) ([]string, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	for ended := false; ; {
		if match := wanted.FindStringSubmatch(p.Output()); match != nil {
			return match, nil
		}
		if ended {
			return nil, fmt.Errorf("%s never wrote %s:\n%s", p.cmd.Path, pattern, p.Output())
		}
		select {
		case <-p.exited:
			ended = true
		case <-ctx.Done():
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Signal sends a signal, and does not wait for its effect.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait returns nil once the process has exited with status 0.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Stop sends SIGTERM and waits.
func (p *Process) Stop(ctx context.Context) error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Wait(ctx)
}

// Kill sends SIGKILL, unless the process has ended, and waits.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it fails only for a process that has ended
	<-p.exited
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

package testenv

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Command prepares a program, given by its path or by a name for [Program] to
// find. It outlives the test's context, so that cleanups can still use it.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	if filepath.Base(program) == program {
		program = Program(t, program)
	}
	return exec.CommandContext(context.WithoutCancel(t.Context()), program, args...)
}

// Output runs a command that must succeed, and returns its standard output
// without the white space around it.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s%s", cmd, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// Env is the whole environment of a process. It inherits nothing, so that a
// developer's own settings and keys never reach a test.
type Env map[string]string

// With returns a copy in which the other's variables win.
func (e Env) With(other Env) Env {
	merged := Env{}
	maps.Copy(merged, e)
	maps.Copy(merged, other)
	return merged
}

// List returns the form that [exec.Cmd] takes. It is never nil, which would inherit.
func (e Env) List() []string {
	list := []string{}
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// Run is [Start] for a program that needs nothing but an environment.
func Run(t testing.TB, program string, env Env, args ...string) *Process {
	t.Helper()
	cmd := Command(t, program, args...)
	cmd.Env = env.List()
	return Start(t, cmd)
}

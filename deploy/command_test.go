//go:build deploy

package deploy

import (
	"os/exec"
	"syscall"
	"testing"

	"delibera/test/rig/testenv"
)

// command prepares a program to run in the module's root.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := testenv.Command(t, program, args...)
	cmd.Dir = ".."
	return cmd
}

// start runs a command in a process group of its own, so that its children end with it.
func start(t *testing.T, cmd *exec.Cmd) *testenv.Process {
	t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return testenv.Start(t, cmd)
}

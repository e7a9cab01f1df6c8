// Package e2e_test runs the real binaries, as processes, against real servers.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// binaries are built once for all the tests.
var binaries stack.Binaries

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "delibera-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if binaries, err = stack.Build(context.Background(), dir); err != nil {
		return err
	}
	m.Run() // the test binary exits with its result
	return nil
}

// installation is the settings of processes that share a new Redis.
func installation(t *testing.T, model *llmtest.Server) testenv.Env {
	return stack.Settings(storetest.Redis(t).URL, model.URL)
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

func startAPI(t *testing.T, env testenv.Env) *apptest.Client {
	t.Helper()
	_, url := binaries.StartAPI(t, env)
	return apptest.NewClient(t, url)
}

// runToEnd returns a program's output and the error of its exit.
func runToEnd(t *testing.T, path string, env testenv.Env, args ...string) (string, error) {
	t.Helper()
	p := testenv.Run(t, path, env, args...)
	err := p.Wait()
	return p.Logs.String(), err
}

// Package e2e_test runs the real binaries, as processes, against real servers.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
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
func installation(t *testing.T, model *llmtest.Server) stack.Env {
	return stack.Env{
		"DELIBERA_REDIS_URL":    storetest.Redis(t).URL,
		"DELIBERA_PROVIDER":     "openai",
		"DELIBERA_PROVIDER_URL": model.URL + "/v1",
		"DELIBERA_MODEL":        "scripted",
		"DELIBERA_OUTPUT_DIR":   "",
	}
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), apptest.Patience)
	t.Cleanup(cancel)
	return ctx
}

func startAPI(t *testing.T, env stack.Env) *apptest.Client {
	t.Helper()
	p, url, err := binaries.StartAPI(patiently(t), env)
	require.NoError(t, err)
	own(t, p)
	return apptest.NewClient(t, url)
}

func startWorker(t *testing.T, env stack.Env) *stack.Process {
	t.Helper()
	p, err := binaries.StartWorker(patiently(t), env)
	require.NoError(t, err)
	own(t, p)
	return p
}

// runToEnd returns a program's output and the error of its exit.
func runToEnd(t *testing.T, path string, env stack.Env, args ...string) (string, error) {
	t.Helper()
	p, err := stack.Start(path, env, args...)
	require.NoError(t, err)
	own(t, p)
	err = p.Wait(patiently(t))
	require.NotErrorIs(t, err, context.DeadlineExceeded)
	return p.Output(), err
}

func own(t *testing.T, p *stack.Process) {
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Log(p.Output())
		}
	})
}

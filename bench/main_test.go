// Package bench measures the product's real store, worker and binaries, beside
// asynq where it can do the same job. It is a module of its own, so that the
// product does not depend on asynq.
//
//	go test -run '^$' -bench . -benchtime 1x -timeout 30m
//
// Each benchmark starts its own Redis, runs its own rounds, and adds rows to a
// table that is printed at the end. A missed target is reported, not failed.
package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/bench/measure"
	"delibera/internal/store"
	"delibera/test/rig/stack"
)

var (
	rounds = flag.Int("rounds", 5, "how many times each contender runs")

	table measure.Table
	built stack.Binaries
)

func TestMain(m *testing.M) {
	store.LogTo(zap.NewNop())
	m.Run()
	if built.API != "" {
		_ = os.RemoveAll(filepath.Dir(built.API))
	}
	if err := table.Print(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// binaries builds the programs for the first benchmark that needs them. It
// builds in the product's module, so that they have its versions of everything.
func binaries(b *testing.B) stack.Binaries {
	b.Helper()
	if built.API == "" {
		dir, err := os.MkdirTemp("", "delibera-bench") //nolint:usetesting // it outlives this benchmark
		require.NoError(b, err)
		b.Chdir("..")
		built, err = stack.Build(b.Context(), dir)
		require.NoError(b, err)
	}
	return built
}

// Package app builds the worker and the API's service from the settings. Each kind of
// run is wired in a file of its own: debates.go and sessions.go. It may import
// anything but cli, the transports and the embedded Redis, which are left to package
// apiserver so that the worker binary does not link them.
package app

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"delibera/internal/app/config"
	"delibera/internal/app/memory"
	"delibera/internal/app/version"
	"delibera/internal/corpus/ingest"
	"delibera/internal/store"
)

// Main runs a server on the environment's settings until SIGINT or SIGTERM,
// and returns the exit code. A second signal ends the process at once.
func Main(run func(context.Context, config.Config, *zap.Logger) error) int {
	ingest.Main()
	if slices.Equal(os.Args[1:], []string{"--version"}) {
		fmt.Println("delibera version", version.String())
		return 0
	}
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "This server takes no arguments. It reads DELIBERA_ variables: see docs/configuration.md.")
		return 2
	}
	cfg, warnings, err := config.Load()
	if err == nil {
		err = cfg.Validate()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 2
	}
	log := newLogger(cfg.LogLevel)
	store.LogTo(log)
	for _, warning := range warnings {
		log.Warn(warning)
	}
	cfg.Memory, err = memory.Adopt()
	if err != nil {
		log.Warn("cannot read the container's memory limit: set GOMEMLIMIT", zap.Error(err))
	}
	log.Info("planning for a memory limit", zap.Int64("bytes", int64(cfg.Memory)))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	if err := run(ctx, cfg, log); err != nil {
		log.Error(err.Error())
		return 1
	}
	log.Info("stopped")
	return 0
}

// newLogger writes to standard error: columns for a person, JSON for a collector.
func newLogger(level zapcore.Level) *zap.Logger {
	settings := zap.NewProductionEncoderConfig()
	settings.EncodeTime, settings.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewJSONEncoder(settings)
	if term.IsTerminal(int(os.Stderr.Fd())) {
		encoder = zapcore.NewConsoleEncoder(settings)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level))
}

// every calls fn now and then at each interval, until ctx is done.
func every(ctx context.Context, interval time.Duration, fn func()) {
	ticks := time.Tick(interval)
	for ctx.Err() == nil {
		fn()
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

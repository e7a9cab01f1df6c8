package apptest

import (
	"context"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"delibera/test/rig/testenv"
)

// A Member is an API node or a worker. It stops with the test at the latest.
type Member struct {
	Logs *testenv.Logs

	t       testing.TB
	log     *zap.Logger
	prepare func(context.Context, *zap.Logger) (run func() error)
	cancel  context.CancelFunc
	stopped chan struct{}
}

func (c *Cluster) join(prepare func(context.Context, *zap.Logger) func() error) *Member {
	m := &Member{Logs: &testenv.Logs{}, t: c.t, prepare: prepare}
	encoder := zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig())
	m.log = zap.New(zapcore.NewCore(encoder, zap.CombineWriteSyncers(zapcore.AddSync(m.Logs), zapcore.AddSync(c.Logs)), zap.DebugLevel))
	m.Start()
	c.t.Cleanup(m.Stop)
	return m
}

// Start runs a member that has stopped.
func (m *Member) Start() {
	m.t.Helper()
	// The test's context ends before any cleanup, so members all drain at once.
	ctx, cancel := context.WithCancel(m.t.Context())
	run, stopped := m.prepare(ctx, m.log), make(chan struct{})
	m.cancel, m.stopped = cancel, stopped
	go func() {
		defer close(stopped)
		if err := run(); err != nil {
			m.t.Errorf("a member of the cluster failed: %v", err)
		}
	}()
}

// Drain does what SIGTERM does, and returns at once.
func (m *Member) Drain() { m.cancel() }

// Stop drains the member and waits for its end.
func (m *Member) Stop() {
	m.t.Helper()
	m.Drain()
	select {
	case <-m.stopped:
	case <-time.After(testenv.Patience):
		m.t.Errorf("a member of the cluster did not stop within %s", testenv.Patience)
	}
}

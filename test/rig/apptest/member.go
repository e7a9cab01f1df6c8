package apptest

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// A Member is an API node or a worker. It stops with the test at the latest.
type Member struct {
	Logs *Logs

	t       testing.TB
	log     *zap.Logger
	prepare func(context.Context, *zap.Logger) (run func() error)
	cancel  context.CancelFunc
	stopped chan struct{}
}

func (c *Cluster) join(prepare func(context.Context, *zap.Logger) func() error) *Member {
	m := &Member{Logs: &Logs{}, t: c.t, prepare: prepare}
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
	case <-time.After(Patience):
		m.t.Errorf("a member of the cluster did not stop within %s", Patience)
	}
}

// Logs hold lines of JSON, and may be read while they are written.
type Logs struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Has reports whether the text has been logged.
func (l *Logs) Has(text string) bool { return strings.Contains(l.String(), text) }

func (l *Logs) tail() string {
	const size = 4 << 10
	text := l.String()
	return text[max(0, len(text)-size):]
}

package worker_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/store"
	"delibera/internal/store/runs"
	"delibera/test/rig/testenv"
)

const (
	tenant run.Tenant = "acme"
	kind   run.Kind   = "test"

	// prefix has a hash tag, so that it suits a cluster too.
	prefix = "{delibera}:"

	// patience bounds a wait for something that must happen.
	patience = 20 * time.Second
	// shortLease is for tests that need one to pass. The others have an hour,
	// so whatever they see did not wait for a lease.
	shortLease = 1200 * time.Millisecond
)

func TestMain(m *testing.M) {
	store.LogTo(zap.NewNop())
	goleak.VerifyTestMain(m)
}

// A queue is the store as an API node sees it.
type queue struct {
	*runs.Store
	t  *testing.T
	db *store.DB
}

func open(t *testing.T, url string) queue {
	db, err := store.Open(url, prefix)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return queue{runs.New(db, runs.Options{MaxLen: 1000, StateTTL: time.Hour, MaxWait: time.Hour}), t, db}
}

func (q queue) enqueue(kind run.Kind) run.ID {
	q.t.Helper()
	header := run.Header{ID: run.NewID(), Kind: kind, Tenant: tenant, CreatedAt: run.Now()}
	_, err := q.Enqueue(q.t.Context(), run.Submission{Header: header, Spec: json.RawMessage(`{}`)})
	require.NoError(q.t, err)
	return header.ID
}

func (q queue) await(id run.ID, status run.Status) (state run.State) {
	q.t.Helper()
	testenv.Until(q.t, "the run is "+string(status), func() bool {
		state, _ = q.Get(q.t.Context(), tenant, id)
		return state.Status == status || state.Status.Finished()
	})
	require.Equal(q.t, status, state.Status, state.LastError)
	return state
}

// steps returns a log as "step=data", so that it shows who stored what.
func (q queue) steps(id run.ID) (steps []string) {
	q.t.Helper()
	entries, err := q.Log(q.t.Context(), id)
	require.NoError(q.t, err)
	for _, e := range entries {
		steps = append(steps, string(e.Step)+"="+string(e.Data))
	}
	return steps
}

func (q queue) field(id run.ID, name string) string {
	return q.db.Client.HGet(q.t.Context(), q.db.Keys.State+string(id), name).Val()
}

func (q queue) awaitSubscribers(n int64) {
	testenv.Until(q.t, "workers have subscribed", func() bool {
		return q.db.Client.PubSubNumSub(q.t.Context(), q.db.Keys.Signals).Val()[q.db.Keys.Signals] == n
	})
}

// A process is a running worker, with connections of its own.
type process struct {
	*worker.Worker
	t         *testing.T
	logs      *observer.ObservedLogs
	terminate func()
	exited    chan struct{}
}

func options(handler worker.Handler) worker.Options {
	return worker.Options{
		Handlers:    map[run.Kind]worker.Handler{kind: handler},
		Concurrency: 4, BatchSize: 10, Block: 50 * time.Millisecond, StalledAfter: time.Hour, DrainTimeout: patience,
	}
}

func leased(handler worker.Handler) worker.Options {
	opts := options(handler)
	opts.StalledAfter = shortLease
	return opts
}

func start(t *testing.T, url string, opts worker.Options) *process {
	consumer := open(t, url).Consumer(string(run.NewID()))
	core, logs := observer.New(zap.InfoLevel)
	ctx, cancel := context.WithCancel(t.Context())
	p := &process{worker.New(consumer, opts, zap.New(core)), t, logs, cancel, make(chan struct{})}
	go func() {
		defer close(p.exited)
		assert.NoError(t, p.Run(ctx))
		assert.NoError(t, consumer.Close())
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

func (p *process) awaitLog(message string) {
	p.t.Helper()
	testenv.Until(p.t, "the worker logs: "+message, func() bool { return p.logs.FilterMessage(message).Len() > 0 })
}

// A model holds each call open until the test answers it.
type model struct {
	t     *testing.T
	calls chan *call
}

type call struct {
	step    run.Step
	answer  func(text string)
	stopped <-chan struct{}
}

func newModel(t *testing.T) model { return model{t, make(chan *call, 100)} }

// handler works as an engine does: one call for each step not yet stored.
func (m model) handler(steps ...run.Step) worker.Handler {
	return func(ctx context.Context, _ run.Claim, j *run.Journal) (json.RawMessage, error) {
		for _, step := range steps {
			if _, done := j.Lookup(step); done {
				continue
			}
			if err := context.Cause(j.Drain()); err != nil {
				return nil, err
			}
			text, err := m.ask(ctx, step)
			if err == nil {
				err = run.Record(ctx, j, run.NewEntry("turn", step), json.RawMessage(text))
			}
			if err != nil {
				return nil, err
			}
		}
		return json.RawMessage(`0`), nil
	}
}

func (m model) ask(ctx context.Context, step run.Step) (string, error) {
	answers := make(chan string, 1)
	m.calls <- &call{step, func(text string) { answers <- text }, ctx.Done()}
	select {
	case text := <-answers:
		return text, nil
	case <-ctx.Done():
		return "", ctx.Err()
	case <-m.t.Context().Done():
		return "", run.ErrDraining
	}
}

func (m model) expect(step run.Step) *call {
	m.t.Helper()
	c := receive(m.t, m.calls)
	require.Equal(m.t, step, c.step)
	return c
}

// A gauge remembers the most that were inside it at once.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

func receive[T any](t *testing.T, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		require.FailNow(t, "nothing came")
	}
	return v
}

func count(commands []string, name string) (n int) {
	for _, command := range commands {
		if command == name {
			n++
		}
	}
	return n
}

package worker_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestAWorkerFillsItsSlotsAndTakesNoMore(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		const total, slots = 12, 4
		q, m, finished := open(t, url), newModel(t), make(chan run.ID, total)
		var (
			ids    []run.ID
			inside gauge
		)
		for range total {
			ids = append(ids, q.enqueue(kind))
		}
		opts := options(func(ctx context.Context, c run.Claim, j *run.Journal) (json.RawMessage, error) {
			inside.add(1)
			defer inside.add(-1)
			return m.handler("a")(ctx, c, j)
		})
		opts.BatchSize = 3
		opts.Finished = func(_ context.Context, h run.Header) { finished <- h.ID }
		p := start(t, url, opts)

		var done []run.ID
		for range total / slots {
			calls := []*call{m.expect("a"), m.expect("a"), m.expect("a"), m.expect("a")}
			assert.Equal(t, slots, p.Running())
			assert.EqualValues(t, slots, q.db.Client.XPending(t.Context(), q.db.Keys.Jobs, "workers").Val().Count)
			for _, c := range calls {
				c.answer("1")
				done = append(done, receive(t, finished))
			}
		}
		assert.ElementsMatch(t, ids, done)
		assert.Equal(t, slots, inside.peak)
		assert.Equal(t, []string{"a=1", "end=0"}, q.steps(ids[0]))
		assert.Zero(t, q.db.Client.XLen(t.Context(), q.db.Keys.Jobs).Val())
	})
}

func TestAnIdleWorkerSendsOneReadPerBlockAndLittleElse(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		const second = 50 * time.Millisecond // the default settings, twenty times as fast
		proxy, opts := storetest.NewProxy(t, url), options(nil)
		opts.Block, opts.StalledAfter = 2*second, 30*second
		start(t, proxy.URL, opts)
		testenv.Until(t, "it has started", func() bool { return count(proxy.Commands(), "xreadgroup") >= 2 })

		began, before := time.Now(), len(proxy.Commands())
		testenv.Until(t, "it has read for a while", func() bool { return count(proxy.Commands()[before:], "xreadgroup") >= 8 })
		sent, seconds := proxy.Commands()[before:], int(time.Since(began)/second)
		assert.LessOrEqual(t, count(sent, "xreadgroup"), seconds/2+2)
		assert.LessOrEqual(t, len(sent), 2*seconds)
	})
}

func TestAFaultyHandlerFailsOnlyItsOwnRun(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	q, m := open(t, url), newModel(t)
	opts := options(m.handler("a"))
	faults := map[run.Kind]func() (json.RawMessage, error){
		"no quorum":             func() (json.RawMessage, error) { return nil, errors.New("no quorum") },
		"internal error: outer": func() (json.RawMessage, error) { panic("outer") },
		"internal error: inner": func() (json.RawMessage, error) {
			return nil, run.Each([]int{1}, func(int) error { panic("inner") })
		},
		"invalid character": func() (json.RawMessage, error) { return json.RawMessage("<"), nil },
	}
	opts.Handlers["faulty"] = func(_ context.Context, c run.Claim, _ *run.Journal) (json.RawMessage, error) {
		return faults[run.Kind(c.Label)]()
	}
	start(t, url, opts)
	healthy := q.enqueue(kind)
	held := m.expect("a")

	for cause := range faults {
		header := run.Header{ID: run.NewID(), Kind: "faulty", Tenant: tenant, Label: string(cause)}
		_, err := q.Enqueue(t.Context(), run.Submission{Header: header})
		require.NoError(t, err)
		assert.Contains(t, q.await(header.ID, run.Failed).LastError, cause)
	}
	held.answer("1")
	q.await(healthy, run.Completed)
}

func TestAPanicAfterTheEndOfARunSparesTheWorker(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	q, opts := open(t, url), options(newModel(t).handler())
	opts.Concurrency, opts.Finished = 1, func(context.Context, run.Header) { panic("export") }
	start(t, url, opts)
	q.await(q.enqueue(kind), run.Completed)
	q.await(q.enqueue(kind), run.Completed)
}

func TestCancellingStopsTheCallAtOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		q, m := open(t, url), newModel(t)
		p := start(t, url, options(m.handler("a")))
		q.awaitSubscribers(1)
		id := q.enqueue(kind)
		c := m.expect("a")
		require.NoError(t, q.Cancel(t.Context(), tenant, id))
		receive(t, c.stopped)
		p.awaitLog("run was cancelled or is another worker's")
		assert.Equal(t, []string{"end="}, q.steps(id))
	})
}

func TestCancellingWithoutTheSubscriptionStopsTheCallAtARenewal(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m, proxy := open(t, url), newModel(t), storetest.NewProxy(t, url)
	proxy.Refuse("subscribe")
	p := start(t, proxy.URL, leased(m.handler("a")))
	id := q.enqueue(kind)
	c := m.expect("a")
	require.NoError(t, q.Cancel(t.Context(), tenant, id))
	receive(t, c.stopped)
	p.awaitLog("run was cancelled or is another worker's")
	q.awaitSubscribers(0)
	assert.Empty(t, q.await(id, run.Cancelled).LastError)
}

func TestADrainStoresTheStepInFlightAndHandsOverAtOnce(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m := open(t, url), newModel(t)
	leaving := start(t, url, options(m.handler("a", "b", "c")))
	id := q.enqueue(kind)
	m.expect("a").answer("1")
	inFlight := m.expect("b")

	staying := start(t, url, options(m.handler("a", "b", "c")))
	q.awaitSubscribers(2)
	leaving.terminate()
	leaving.awaitLog("draining")
	inFlight.answer("1")
	receive(t, leaving.exited)

	last := m.expect("c")
	assert.Equal(t, "1", q.field(id, "attempts"), "only the present one")
	assert.EqualValues(t, 1, staying.Reclaims())
	assert.Zero(t, leaving.Reclaims())
	last.answer("2")
	q.await(id, run.Completed)
	assert.Equal(t, []string{"a=1", "b=1", "c=2", "end=0"}, q.steps(id))
}

func TestTheDrainTimeCutsACallShortAndSpendsNoAttempt(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	q, m := open(t, url), newModel(t)
	opts := options(m.handler("a"))
	opts.DrainTimeout = 50 * time.Millisecond
	p, id := start(t, url, opts), q.enqueue(kind)
	c := m.expect("a")
	p.terminate()
	receive(t, c.stopped)
	receive(t, p.exited)
	q.await(id, run.Pending)
	assert.Equal(t, "0", q.field(id, "attempts"))
	assert.Empty(t, q.steps(id))
}

func TestAWaitThatTheDrainInterruptsIsNoFailure(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	q := open(t, url)
	p := start(t, url, options(func(_ context.Context, _ run.Claim, j *run.Journal) (json.RawMessage, error) {
		<-j.Drain().Done()
		return nil, j.Drain().Err()
	}))
	id := q.enqueue(kind)
	p.awaitLog("run claimed")
	p.terminate()
	receive(t, p.exited)
	q.await(id, run.Pending)
}

func TestAJobThatArrivesDuringTheLastReadIsHandedBack(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	q, m := open(t, server.URL), newModel(t)
	opts := options(m.handler("a"))
	opts.Block = patience
	leaving := start(t, server.URL, opts)
	testenv.Until(t, "it blocks", func() bool {
		return server.Client.InfoMap(t.Context(), "clients").Item("Clients", "blocked_clients") == "1"
	})
	leaving.terminate()
	leaving.awaitLog("draining")
	id := q.enqueue(kind)
	receive(t, leaving.exited)
	assert.Empty(t, m.calls)

	start(t, server.URL, options(m.handler()))
	q.await(id, run.Completed)
}

func TestARunOfANewerEngineWaitsForANewerWorker(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, opts := open(t, url), options(func(context.Context, run.Claim, *run.Journal) (json.RawMessage, error) { return nil, run.ErrTooNew })
	old, id := start(t, url, opts), q.enqueue(kind)
	testenv.Until(t, "the run says why it waits", func() bool { return strings.Contains(q.field(id, "waitingOn"), "left for a newer worker") })
	assert.Equal(t, "0", q.field(id, "attempts"))

	opts.Version++
	opts.Handlers = options(newModel(t).handler()).Handlers
	start(t, url, opts)
	q.await(id, run.Completed)
	assert.Equal(t, 1, old.logs.FilterMessage("run claimed").Len())
}

func TestARunOfAnotherKindIsLeftToAWorkerThatHasIt(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, opts := open(t, url), options(nil)
	other, id := start(t, url, opts), q.enqueue("session")
	testenv.Until(t, "the run says why it waits", func() bool { return q.field(id, "waitingOn") == "a worker is not set up to run a session" })

	opts.Handlers = map[run.Kind]worker.Handler{"session": newModel(t).handler()}
	start(t, url, opts)
	q.await(id, run.Completed)
	assert.Equal(t, 1, other.logs.FilterMessage("run claimed").Len())
}

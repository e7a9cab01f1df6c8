package worker_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestACallThatLastsThreeLeasesRunsOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		q, m := open(t, url), newModel(t)
		start(t, url, leased(m.handler("a")))
		start(t, url, leased(m.handler("a")))
		id := q.enqueue(kind)
		c := m.expect("a")
		select {
		case <-time.After(3 * shortLease):
		case <-c.stopped:
			require.FailNow(t, "the call was stopped")
		}
		c.answer("1")
		q.await(id, run.Completed)
		assert.Empty(t, m.calls)
	})
}

func TestAWorkerThatIsCutOffStopsBeforeAnotherStarts(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*storetest.Proxy){"closed": (*storetest.Proxy).Cut, "silent": (*storetest.Proxy).Stall} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := storetest.Redis(t).URL
			q, m, proxy := open(t, url), newModel(t), storetest.NewProxy(t, url)
			cutOff, id := start(t, proxy.URL, leased(m.handler("a"))), q.enqueue(kind)
			first := m.expect("a")
			fault(proxy)
			start(t, url, leased(m.handler("a")))

			second := m.expect("a")
			select {
			case <-first.stopped:
			default:
				assert.Fail(t, "both calls are open")
			}
			proxy.Restore()
			cutOff.awaitLog("run left to be reclaimed")
			second.answer("2")
			q.await(id, run.Completed)
			assert.Equal(t, []string{"a=2", "end=0"}, q.steps(id))
		})
	}
}

// A frozen process misses its own timers, and wakes believing in its lease.
func TestAWorkerWokenAfterItsLeaseWritesNothing(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m := open(t, url), newModel(t)
	opts := options(m.handler("a"))
	opts.Concurrency = 1
	frozen, id := start(t, url, opts), q.enqueue(kind)
	late := m.expect("a")
	start(t, url, leased(m.handler("a")))
	second := m.expect("a")

	late.answer("1")
	frozen.awaitLog("run was cancelled or is another worker's")
	second.answer("2")
	q.await(id, run.Completed)
	assert.Equal(t, []string{"a=2", "end=0"}, q.steps(id))
}

func TestAnAnswerIsHeldWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	q, m, proxy := open(t, server.URL), newModel(t), storetest.NewProxy(t, server.URL)
	// Without the driver's retries, only the worker's own can save the answer.
	p, id := start(t, proxy.URL+"?max_retries=-1", options(m.handler("a"))), q.enqueue(kind)
	c := m.expect("a")

	proxy.Refuse("turn")
	before := count(proxy.Commands(), "evalsha")
	c.answer("1")
	testenv.Until(t, "it has tried twice", func() bool { return count(proxy.Commands(), "evalsha") >= before+2 })
	proxy.Cut()
	server.Kill()
	p.awaitLog("cannot read the queue; retrying")
	server.Start()
	proxy.Restore()

	q.await(id, run.Completed)
	assert.Equal(t, []string{"a=1", "end=0"}, q.steps(id))
	next := q.enqueue(kind)
	m.expect("a").answer("1")
	q.await(next, run.Completed)
}

func TestALogThatLostItsTailIsWrittenAgain(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	q, m := open(t, url), newModel(t)
	start(t, url, options(m.handler("a", "b", "c")))
	id := q.enqueue(kind)
	m.expect("a").answer("1")
	m.expect("b").answer("2")
	last := m.expect("c")
	require.NoError(t, q.db.Client.RPop(t.Context(), q.db.Keys.Log+string(id)).Err())
	last.answer("3")
	q.await(id, run.Completed)
	assert.Equal(t, []string{"a=1", "b=2", "c=3", "end=0"}, q.steps(id))
	assert.Empty(t, m.calls)
}

func TestAJobWhoseDeliveryWasLostIsReclaimed(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, proxy := open(t, url), storetest.NewProxy(t, url)
	start(t, proxy.URL, leased(newModel(t).handler()))
	q.await(q.enqueue(kind), run.Completed)
	lost, id := proxy.LoseReply("xreadgroup"), q.enqueue(kind)
	receive(t, lost)
	q.await(id, run.Completed)
}

func TestAbandonedJobsGoBeforeNewOnes(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, order := open(t, url), make(chan run.ID, 2)
	abandoned, fresh, dead := q.enqueue(kind), q.enqueue(kind), q.Consumer("dead")
	defer dead.Close()
	claims, _, err := dead.Take(t.Context(), run.Want{Token: "token", Lease: time.Hour, Count: 1})
	require.NoError(t, err)
	claim := claims[0]
	require.NoError(t, dead.Release(t.Context(), claim.Lease))

	opts := options(func(_ context.Context, c run.Claim, _ *run.Journal) (json.RawMessage, error) {
		order <- c.ID
		return nil, nil
	})
	opts.Concurrency = 1
	start(t, url, opts)
	assert.Equal(t, []run.ID{abandoned, fresh}, []run.ID{receive(t, order), receive(t, order)})
}

func TestAJobDeliveredAgainToItsOwnWorkerDoesNotRestart(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m := open(t, url), newModel(t)
	start(t, url, options(m.handler("a")))
	id := q.enqueue(kind)
	first := m.expect("a")
	token := q.field(id, "token")

	require.NoError(t, q.db.Client.XGroupDestroy(t.Context(), q.db.Keys.Jobs, store.Group).Err())
	behind := q.enqueue(kind)
	m.expect("a").answer("2")
	require.Equal(t, token, q.field(id, "token"))
	first.answer("1")
	q.await(id, run.Completed)
	q.await(behind, run.Completed)
	assert.Equal(t, []string{"a=1", "end=0"}, q.steps(id))
}

func TestAnAnswerWhoseReplyWasLostIsStoredOnce(t *testing.T) {
	t.Parallel()
	for name, query := range map[string]string{"the driver repeats": "", "the worker repeats": "?max_retries=-1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := storetest.URL(t)
			q, m, proxy := open(t, url), newModel(t), storetest.NewProxy(t, url)
			opts, finished := options(m.handler("a", "b")), make(chan run.ID, 1)
			opts.Finished = func(_ context.Context, h run.Header) { finished <- h.ID }
			start(t, proxy.URL+query, opts)
			id := q.enqueue(kind)
			for _, step := range [][2]string{{"a", `"step":"a"`}, {"b", `"step":"end"`}} {
				c := m.expect(run.Step(step[0]))
				lost := proxy.LoseReply(step[1])
				c.answer("1")
				receive(t, lost)
			}
			assert.Equal(t, id, receive(t, finished))
			assert.Equal(t, []string{"a=1", "b=1", "end=0"}, q.steps(id))
			assert.Empty(t, m.calls)
		})
	}
}

func TestARunThatKilledFiveWorkersIsFailedAndNotRunAgain(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m := open(t, url), newModel(t)
	id, dying := q.enqueue(kind), q.Consumer("dying")
	defer dying.Close()
	for _, token := range []string{"1", "2", "3", "4", "5"} {
		_, _, err := dying.Take(t.Context(), run.Want{Token: token, Count: 1, Reclaim: true})
		require.NoError(t, err)
	}

	start(t, url, leased(m.handler("a")))
	assert.Contains(t, q.await(id, run.Failed).LastError, "5 workers in a row")
	assert.Empty(t, m.calls)
}

func TestADeadWorkersLargeRunGoesBeforeNewLargeOnes(t *testing.T) {
	t.Parallel()
	url := storetest.Redis(t).URL
	q, m, started := open(t, url), newModel(t), make(chan run.ID, 3)
	const size = 100 << 10
	large := func() run.ID {
		header := run.Header{ID: run.NewID(), Kind: kind, Tenant: tenant}
		_, err := q.Enqueue(t.Context(), run.Submission{Header: header, Spec: json.RawMessage(strings.Repeat("1", size))})
		require.NoError(t, err)
		return header.ID
	}
	opts := options(func(ctx context.Context, c run.Claim, j *run.Journal) (json.RawMessage, error) {
		started <- c.ID
		return m.handler("a")(ctx, c, j)
	})
	opts.InputBytes = size
	start(t, url, opts)
	large()
	first := m.expect("a")
	receive(t, started)

	orphan, dead := large(), q.Consumer("dead")
	defer dead.Close()
	_, _, err := dead.Take(t.Context(), run.Want{Token: "token", Count: 1, Capacity: size, Room: size})
	require.NoError(t, err)
	require.NoError(t, q.db.Client.Do(t.Context(),
		"XCLAIM", q.db.Keys.Jobs, store.Group, "dead", 0, q.field(orphan, "jobId"), "IDLE", 2*opts.StalledAfter.Milliseconds()).Err())
	large()
	require.NoError(t, q.db.Client.Publish(t.Context(), q.db.Keys.Signals, "released").Err()) // in place of the next scan
	time.Sleep(shortLease / 4)
	first.answer("1")

	assert.Equal(t, orphan, receive(t, started))
}

package worker_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// A scene is a worker with one slot, in the second call of one run, with
// another run waiting.
type scene struct {
	queue
	model            model
	worker           *process
	running, waiting run.ID
	inFlight         *call
}

func midRun(t *testing.T, url string) scene {
	s := scene{queue: open(t, url), model: newModel(t)}
	opts := options(s.model.handler("a", "b"))
	opts.Concurrency = 1
	s.worker = start(t, url, opts)
	s.running, s.waiting = s.enqueue(kind), s.enqueue(kind)
	s.model.expect("a").answer("1")
	s.inFlight = s.model.expect("b")
	return s
}

// finish answers the two calls of a run that has not started.
func (s scene) finish(id run.ID) {
	s.t.Helper()
	s.model.expect("a").answer("1")
	s.model.expect("b").answer("2")
	s.await(id, run.Completed)
}

// losesNothing checks that both runs complete, with no call repeated.
func (s scene) losesNothing() {
	s.t.Helper()
	s.inFlight.answer("2")
	s.await(s.running, run.Completed)
	s.finish(s.waiting)
	for _, id := range []run.ID{s.running, s.waiting} {
		assert.Equal(s.t, []string{"a=1", "b=2", "end=0"}, s.steps(id))
	}
	assert.Empty(s.t, s.model.calls)
	assert.Zero(s.t, s.db.Client.XLen(s.t.Context(), s.db.Keys.Jobs).Val())
}

// hearsCancellations checks the subscription: no renewal comes in time to help.
func (s scene) hearsCancellations() {
	s.t.Helper()
	s.awaitSubscribers(1)
	id := s.enqueue(kind)
	c := s.model.expect("a")
	require.NoError(s.t, s.Cancel(s.t.Context(), tenant, id))
	receive(s.t, c.stopped)
}

func TestARestartWithAOFLosesNothing(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	s := midRun(t, server.URL)
	server.Kill()
	server.Start()
	s.losesNothing()
	s.hearsCancellations()
}

func TestARestartWithoutAOFLosesTheRunsAndSparesTheWorker(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	s := midRun(t, server.URL)
	server.Kill()
	server.Start()
	s.inFlight.answer("2")
	s.worker.awaitLog("run was cancelled or is another worker's")
	for _, id := range []run.ID{s.running, s.waiting} {
		_, err := s.Get(t.Context(), tenant, id)
		require.ErrorIs(t, err, run.ErrNotFound)
	}
	assert.Empty(t, server.Client.Keys(t.Context(), "*"+string(s.running)).Val(), "no half of a run comes back")
	s.finish(s.enqueue(kind))
}

func TestARestartFromASnapshotRewritesWhatTheWorkerRemembers(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	q, m := open(t, server.URL), newModel(t)
	start(t, server.URL, options(m.handler("a", "b")))
	id := q.enqueue(kind)
	first := m.expect("a")
	require.NoError(t, server.Client.Save(t.Context()).Err())
	first.answer("1")
	second := m.expect("b")
	server.Kill()
	server.Start()
	require.Empty(t, q.steps(id))

	second.answer("2")
	q.await(id, run.Completed)
	assert.Equal(t, []string{"a=1", "b=2", "end=0"}, q.steps(id))
	assert.Empty(t, m.calls)
}

func TestALostGroupLosesNothing(t *testing.T) {
	t.Parallel()
	s := midRun(t, storetest.Redis(t).URL)
	require.NoError(t, s.db.Client.XGroupDestroy(t.Context(), s.db.Keys.Jobs, store.Group).Err())
	s.losesNothing()
}

func TestFlushedScriptsLoseNothing(t *testing.T) {
	t.Parallel()
	s := midRun(t, storetest.Redis(t).URL)
	require.NoError(t, s.db.Client.ScriptFlush(t.Context()).Err())
	s.losesNothing()
}

func TestAFullRedisFinishesAllThatItAccepted(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	s := midRun(t, server.URL)
	require.NoError(t, server.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	s.inFlight.answer("2")
	s.await(s.running, run.Completed)
	assert.Equal(t, []string{"a=1", "b=2", "end=0"}, s.steps(s.running))

	_, err := s.Enqueue(t.Context(), run.Submission{Header: run.Header{ID: run.NewID(), Kind: kind, Tenant: tenant}})
	require.ErrorIs(t, err, run.ErrNoRoom)
	s.finish(s.waiting)
}

func TestASentinelFailoverToALevelReplicaLosesNothing(t *testing.T) {
	t.Parallel()
	servers := storetest.Sentinel(t)
	s := midRun(t, servers.URL)
	testenv.Until(t, "the replica is level", func() bool {
		replica := servers.Replica.Client
		return replica.LLen(t.Context(), s.db.Keys.Log+string(s.running)).Val() == 1 && replica.XLen(t.Context(), s.db.Keys.Jobs).Val() == 2
	})
	servers.Primary.Kill()
	s.losesNothing()
	s.hearsCancellations()
}

func TestAWorkerRunsOnACluster(t *testing.T) {
	t.Parallel()
	s := midRun(t, storetest.Cluster(t).URL)
	s.losesNothing()
	s.hearsCancellations()
}

func TestAWorkerRunsOverTLSAsAnACLUser(t *testing.T) {
	t.Parallel()
	server := storetest.TLS(t)
	require.NoError(t, server.Client.ACLSetUser(t.Context(), "app", "on", ">p@ss/word", "~"+prefix+"*", "&"+prefix+"*", "+@all").Err())
	as := func(user string) string { return strings.Replace(server.URL, "://", "://"+user+"@", 1) }
	require.ErrorContains(t, open(t, as("app:p%40ss%2Fword")).db.Ping(t.Context()), "certificate")
	require.ErrorContains(t, open(t, as("app:wrong")+"?skip_verify=true").db.Ping(t.Context()), "WRONGPASS")

	s := midRun(t, as("app:p%40ss%2Fword")+"?skip_verify=true")
	s.losesNothing()
	s.hearsCancellations()
}

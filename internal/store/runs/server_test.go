package runs_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// exercise takes runs through every script and both blocking readers.
func (f *fixture) exercise() {
	t := f.t
	require.NoError(t, f.db.Ping(t.Context()))
	next := f.signals()
	id := f.submit(keyed(acme, "k", "f"))
	require.NoError(t, f.worker.Release(t.Context(), f.take().Lease))
	require.Equal(t, run.Signal{}, next())
	_, err := f.worker.Await(t.Context(), 1, time.Millisecond)
	require.NoError(t, err)
	lease := f.take().Lease
	require.Empty(t, f.renew(lease))
	require.NoError(t, f.worker.SetWaiting(t.Context(), lease, "x"))
	for batch, err := range f.Notices(t.Context()) {
		require.NoError(t, err)
		if len(batch) > 0 {
			break
		}
		f.append(lease, 0, turn("a"))
	}
	require.NoError(t, f.Cancel(t.Context(), acme, id))
	require.Equal(t, run.Signal{Cancelled: id}, next())
	require.NoError(t, f.Sweep(t.Context(), -time.Second))
	require.NoError(t, f.Migrate(t.Context()))
	ids, _ := f.list(acme, run.Query{Limit: 1})
	require.Equal(t, []run.ID{id}, ids)
	require.Len(t, f.log(id), 2)
	require.Zero(t, f.backlog())
}

func TestALostGroupSkipsNoJob(t *testing.T) {
	f := onRedis(t)
	running, waiting := f.start(), f.enqueue()
	lose := func() { require.NoError(t, f.db.Client.XGroupDestroy(t.Context(), f.db.Keys.Jobs, store.Group).Err()) }
	lose()
	assert.Empty(t, f.renew(running))
	f.append(running, 0, completed())
	lose()
	want := wanting(1)
	want.Reclaim = false
	assert.Equal(t, []run.ID{waiting}, idsOf(f.takeAs(f.worker, want)))
	lose() // and its worker dies
	assert.Empty(t, f.takeAs(f.worker, wanting(1)))
	f.sweep()
	assert.Equal(t, waiting, f.retake().ID)
}

func TestAFullRedisRefusesNewWorkAndKeepsPaidWork(t *testing.T) {
	f := onRedis(t)
	finishing, cancelled, released := f.start(), f.start(), f.start()
	require.NoError(t, f.db.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	before := f.keys()
	_, err := f.Enqueue(t.Context(), submission(acme))
	require.ErrorIs(t, err, run.ErrNoRoom)
	assert.ElementsMatch(t, before, f.keys())

	assert.Empty(t, f.renew(finishing, cancelled, released))
	f.append(finishing, 0, turn("a"))
	f.append(finishing, 1, turn("b"))
	f.append(finishing, 2, completed())
	require.NoError(t, f.Cancel(t.Context(), acme, cancelled.Run))
	require.NoError(t, f.worker.Release(t.Context(), released))
	f.append(f.take().Lease, 0, run.NewEntry(run.TypeGate, "gate"))
	require.NoError(t, f.decide(acme, released.Run, f.state(released.Run).Last))
	f.take()
	f.sweep()
	ids, _ := f.list(acme, run.Query{Status: run.Completed, Limit: 9})
	assert.Equal(t, []run.ID{finishing.Run}, ids)
	assert.Len(t, f.log(finishing.Run), 3)
}

func TestTheFirstWorkerCanStartOnAFullRedis(t *testing.T) {
	f := onRedis(t)
	id := f.enqueue()
	assert.False(t, f.NearlyFull(t.Context()))
	require.NoError(t, f.db.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	assert.True(t, f.NearlyFull(t.Context()))
	assert.Equal(t, id, f.take().ID)
}

func TestTheDocumentedACLRuleAllowsEverything(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start                  func(testing.TB) *storetest.Server
		scheme, suffix, prefix string
		extra                  []string
	}{
		"one server": {func(t testing.TB) *storetest.Server { return storetest.Redis(t) }, "redis", "/2", "delibera:", nil},
		"cluster":    {storetest.Cluster, "redis+cluster", "", "{delibera}:", []string{"~{delibera}:*", "&{delibera}:*", "+cluster|slots", "+cluster|shards", "+command"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := c.start(t)
			server.AddDocumentedUser(t, "../../../docs/redis.md", c.extra...)
			url, opts := c.scheme+"://delibera:secret@"+server.Addr+c.suffix, defaults()
			openAt(t, url, c.prefix, opts).exercise()

			opts.TenantMax, opts.StateTTL = 1, time.Millisecond
			f := openAt(t, url, c.prefix, opts)
			require.NoError(t, f.Cancel(t.Context(), acme, f.enqueue()))
			testenv.Until(t, "it is swept", func() bool { f.sweep(); return f.db.Client.ZCard(t.Context(), f.db.Keys.Expiring).Val() == 1 })
			opts.StateTTL = 0
			openAt(t, url, c.prefix, opts).enqueue()
			assert.Equal(t, "noeviction", f.db.Server(t.Context()).EvictionPolicy)

			server.AssertNothingDenied(t)
			assert.ErrorContains(t, f.db.Client.Set(t.Context(), "other:key", "x", 0).Err(), "NOPERM")
		})
	}
}

// The client drops its connections to a demoted primary only if the error of a
// batch still starts with READONLY.
func TestABatchKeepsTheCodeOfItsError(t *testing.T) {
	f := onRedis(t)
	lease := f.start()
	// A primary that never answers leaves the replica its data.
	primary := storetest.NewProxy(t, storetest.Embedded(t))
	primary.Cut()
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	require.NoError(t, f.db.Client.Do(t.Context(), "REPLICAOF", host, port).Err())
	err = f.tryAppend(lease, 0, turn("a"))
	assert.ErrorIs(t, err, run.ErrUnavailable)
	assert.ErrorContains(t, err, "append: READONLY ")
}

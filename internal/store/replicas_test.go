package store_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/store"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// addOnce is like an enqueue: its repeat writes nothing.
var addOnce = store.Script{Name: "add", Script: redis.NewScript(`
	if redis.call('SISMEMBER', KEYS[1], ARGV[1]) == 0 then redis.call('SADD', KEYS[1], ARGV[1]) end
	return {ARGV[1]}`)}

func add(t *testing.T, db *store.DB, member string) error {
	ctx, cancel := context.WithTimeout(t.Context(), store.RequestTimeout)
	defer cancel()
	reply, err := db.RunReplicated(ctx, addOnce, []string{db.Keys.Jobs}, member)
	if err == nil {
		assert.Equal(t, []any{member}, reply)
	}
	return err
}

func members(t *testing.T, server *storetest.Server, db *store.DB) []string {
	return server.Client.SMembers(t.Context(), db.Keys.Jobs).Val()
}

func promote(t *testing.T, replica *storetest.Server) {
	require.NoError(t, replica.Client.Do(t.Context(), "REPLICAOF", "NO", "ONE").Err())
}

func TestWithNoReplicaOnlyTheScriptIsSent(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, url string) {
		proxy := storetest.NewProxy(t, url)
		db := open(t, proxy.URL)
		require.NoError(t, add(t, db, "a"))
		before := len(proxy.Commands())
		require.NoError(t, add(t, db, "b"))
		assert.Equal(t, []string{"evalsha"}, proxy.Commands()[before:])
		assert.Zero(t, db.Client.Exists(t.Context(), db.Keys.Replicas).Val())
	})
}

func TestASentinelFailoverLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	servers := storetest.Sentinel(t)
	db := open(t, servers.URL)
	var (
		acknowledged [4][]string
		count        atomic.Int64
		stop         atomic.Bool
		writers      sync.WaitGroup
	)
	defer writers.Wait()
	defer stop.Store(true)
	for i := range acknowledged {
		writers.Go(func() {
			for n := i; !stop.Load(); n += len(acknowledged) {
				if add(t, db, strconv.Itoa(n)) == nil {
					acknowledged[i] = append(acknowledged[i], strconv.Itoa(n))
					count.Add(1)
				}
				time.Sleep(5 * time.Millisecond)
			}
		})
	}
	writeMore := func() {
		target := count.Load() + 20
		testenv.Until(t, "more writes are acknowledged", func() bool { return count.Load() >= target })
	}
	writeMore()
	servers.Switch()
	writeMore()
	stop.Store(true)
	writers.Wait()

	kept := members(t, servers.Primary, db)
	for _, written := range acknowledged {
		assert.Subset(t, kept, written)
	}
}

func TestAReplacedPrimaryRefusesAndItsSuccessorDoesNot(t *testing.T) {
	t.Parallel()
	old := storetest.Redis(t)
	promoted := old.AddReplica()
	old.AddReplica() // this one would go on confirming writes that the failover loses
	db := open(t, old.URL)
	require.NoError(t, add(t, db, "before"))

	promote(t, promoted)
	testenv.Until(t, "the replica is missed", func() bool { return db.CheckReplicas(t.Context()) != nil })
	require.ErrorIs(t, add(t, db, "after"), run.ErrUnavailable)
	require.ErrorIs(t, add(t, open(t, old.URL), "after"), run.ErrUnavailable, "a process that has just started")
	assert.Equal(t, []string{"before"}, members(t, old, db))

	require.NoError(t, add(t, open(t, promoted.URL), "after"))
	assert.ElementsMatch(t, []string{"before", "after"}, members(t, promoted, db))
}

func TestARestartedPrimaryWaitsForItsReplica(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	replica := primary.AddReplica()
	db := open(t, primary.URL)
	require.NoError(t, add(t, db, "a"))

	primary.Kill()
	promote(t, replica)
	primary.Start()
	assert.ErrorIs(t, add(t, db, "b"), run.ErrUnavailable)
}

func TestAReplicaThatIsGoneIsGivenUp(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t)
	replica := primary.AddReplica()
	db := open(t, primary.URL)
	require.NoError(t, add(t, db, "a"))

	replica.Freeze()
	require.ErrorIs(t, add(t, db, "b"), run.ErrUnavailable)
	testenv.Until(t, "the replica is missed", func() bool { return db.CheckReplicas(t.Context()) != nil })
	const grace = 15_000
	require.NoError(t, primary.Client.HIncrBy(t.Context(), db.Keys.Replicas, "missingSince", -grace).Err())
	assert.NoError(t, add(t, db, "b"))
}

func TestARepeatThatWritesNothingWaitsToo(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) (primary, replica *storetest.Server){
		"one server": func(t *testing.T) (primary, replica *storetest.Server) {
			primary = storetest.Redis(t)
			return primary, primary.AddReplica()
		},
		"cluster": func(t *testing.T) (primary, replica *storetest.Server) {
			primary = storetest.Cluster(t)
			return primary, primary.AddClusterReplica()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, replica := start(t)
			db, err := store.Open(primary.URL, "{delibera}:")
			require.NoError(t, err)
			defer db.Close()
			require.NoError(t, add(t, db, "a"))

			thaw := replica.Freeze()
			require.NoError(t, primary.Client.SAdd(t.Context(), db.Keys.Jobs, "b").Err())
			require.ErrorIs(t, add(t, db, "b"), run.ErrUnavailable)
			thaw()
			testenv.Until(t, "the repeat is acknowledged", func() bool { return add(t, db, "b") == nil })
		})
	}
}

// Redis works out a replica's lag from two clocks. For a few milliseconds at the start of each
// second they disagree, and it reports -1.
func TestAHealthyReplicaIsNeverTakenForMissing(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t)
	primary.AddReplica()
	db := open(t, primary.URL)
	for start := time.Now(); time.Since(start) < 3*time.Second; {
		require.NoError(t, add(t, db, "a"))
	}
}

func TestAReplicaThatComesLaterIsWaitedFor(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t)
	db := open(t, primary.URL)
	require.NoError(t, add(t, db, "a"))
	replica := primary.AddReplica()
	require.NoError(t, db.CheckReplicas(t.Context()))
	promote(t, replica)
	assert.ErrorIs(t, add(t, db, "b"), run.ErrUnavailable)
}

func TestAFullPrimaryStillCountsItsReplicas(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t)
	primary.AddReplica()
	require.NoError(t, primary.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	assert.NoError(t, open(t, primary.URL).CheckReplicas(t.Context()))
}

func TestAUserWhoMayNotWaitIsServedAndWarned(t *testing.T) {
	t.Parallel()
	primary := storetest.Redis(t, "--appendonly", "yes")
	primary.AddReplica()
	primary.AddDocumentedUser(t, "../../docs/redis.md")
	db := open(t, "redis://delibera:secret@"+primary.Addr)
	require.NoError(t, add(t, db, "a"))
	assert.Empty(t, db.Server(t.Context()).Warnings())
	primary.AssertNothingDenied(t)

	primary.AddDocumentedUser(t, "../../docs/redis.md", "-wait")
	require.NoError(t, add(t, db, "b"))
	warnings := db.Server(t.Context()).Warnings()
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "+wait")
}

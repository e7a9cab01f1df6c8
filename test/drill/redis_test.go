//go:build drill

package drill

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// newServers starts a primary and a replica that keep every write, under a Sentinel that fails over
// only when it is told to.
func newServers(t *testing.T) *storetest.Failover {
	args := []string{"--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0", "--repl-diskless-sync-delay", "0"}
	primary := storetest.Redis(t, args...)
	return storetest.Watch(primary, primary.AddReplica(args...), time.Hour)
}

func (f *fleet) crashRedis(random *rand.Rand) {
	f.servers.Primary.Kill()
	time.Sleep(between(random, 100*time.Millisecond, time.Second))
	f.restartRedis()
}

func (f *fleet) restartRedis() {
	f.servers.Primary.Start()
	f.tap.muted.Store(false)
	f.rejoin()
}

// failOver replaces a healthy primary, which takes writes for a while after that. It calls promoted
// at the start of that while.
func (f *fleet) failOver(promoted func()) func(*rand.Rand) {
	return func(random *rand.Rand) {
		var watcher sync.WaitGroup
		replica := f.servers.Replica.Client
		watcher.Go(func() {
			f.awaitBriefly(func() bool { return strings.Contains(replica.Info(f.t.Context(), "replication").Val(), "role:master") })
			promoted()
		})
		f.switchPrimary()
		watcher.Wait()
		time.Sleep(between(random, 500*time.Millisecond, 2*time.Second))
		f.rejoin()
	}
}

func (f *fleet) crashAndFailOver(*rand.Rand) {
	f.servers.Primary.Kill()
	f.switchPrimary()
	f.servers.Replica.Start()
	f.rejoin()
}

func (f *fleet) switchPrimary() {
	from := time.Now()
	f.servers.Switch()
	f.primary.Store(f.servers.Primary)
	f.failovers = append(f.failovers, span{from, time.Now()})
}

// rejoin returns when the replica is fit to be promoted: in step, and with its own file written.
func (f *fleet) rejoin() {
	replica := f.servers.Replica
	replica.Follow(f.servers.Primary)
	testenv.Until(f.t, "the replica has rewritten its file", func() bool {
		info := replica.Client.Info(f.t.Context(), "persistence").Val()
		return strings.Contains(info, "aof_rewrite_in_progress:0") && strings.Contains(info, "aof_rewrite_scheduled:0")
	})
}

// fillRedis gives Redis a maxmemory, and has a neighbour take more than all that is left.
func (f *fleet) fillRedis(random *rand.Rand) {
	const room = 8 << 20
	ctx, redis := f.t.Context(), f.servers.Primary.Client
	used, err := strconv.Atoi(redis.InfoMap(ctx, "memory").Item("Memory", "used_memory"))
	require.NoError(f.t, err)
	require.NoError(f.t, redis.ConfigSet(ctx, "maxmemory", strconv.Itoa(used+room)).Err())
	require.NoError(f.t, redis.SetRange(ctx, "neighbour", 4*room, "x").Err())
	require.ErrorContains(f.t, redis.Append(ctx, "neighbour", "x").Err(), "OOM")
	time.Sleep(between(random, time.Second, 3*time.Second))
	require.NoError(f.t, redis.Del(ctx, "neighbour").Err())
	require.NoError(f.t, redis.ConfigSet(ctx, "maxmemory", "0").Err())
}

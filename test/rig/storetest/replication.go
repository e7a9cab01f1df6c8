package storetest

import (
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// AddReplica starts a replica of the server, and returns it once it is in step.
func (s *Server) AddReplica(args ...string) *Server {
	s.t.Helper()
	require.NoError(s.t, s.Client.ConfigSet(s.t.Context(), "repl-diskless-sync-delay", "0").Err())
	replica := Redis(s.t, args...)
	replica.Follow(s)
	return replica
}

// Follow makes the server a replica of the primary, and waits until it is in step.
func (s *Server) Follow(primary *Server) {
	s.t.Helper()
	require.NoError(s.t, s.Client.Do(s.t.Context(), "REPLICAOF", "127.0.0.1", port(primary.Addr)).Err())
	primary.awaitReplica(s)
}

func (s *Server) awaitReplica(replica *Server) {
	s.t.Helper()
	inStep := regexp.MustCompile("port=" + port(replica.Addr) + ",state=online,offset=[1-9]")
	testenv.Until(s.t, "the replica is in step", func() bool {
		// These give the replica an offset to report, and ask for it.
		_, _ = s.Client.Pipelined(s.t.Context(), func(pipe redis.Pipeliner) error {
			pipe.Set(s.t.Context(), "storetest", "", 0)
			pipe.Del(s.t.Context(), "storetest")
			pipe.Do(s.t.Context(), "WAIT", 9, 10)
			return nil
		})
		return inStep.MatchString(s.Client.Info(s.t.Context(), "replication").Val())
	})
}

// A Failover is a primary and its replica, watched by one Sentinel.
type Failover struct {
	URL, SentinelAddr string
	Primary, Replica  *Server
	sentinel          *redis.SentinelClient
}

// Sentinel starts a [Failover] that promotes the replica about a second after
// the primary is killed.
func Sentinel(t testing.TB) *Failover {
	t.Helper()
	primary := Redis(t)
	return Watch(primary, primary.AddReplica(), time.Second)
}

// Watch starts a Sentinel, which replaces a primary that has been down for the given time.
func Watch(primary, replica *Server, downAfter time.Duration) *Failover {
	t := primary.t
	t.Helper()
	server := Redis(t, "--sentinel", "monitor", "main", "127.0.0.1", port(primary.Addr), "1",
		"--sentinel", "down-after-milliseconds", "main", strconv.FormatInt(downAfter.Milliseconds(), 10),
		"--sentinel", "failover-timeout", "main", "10000")
	f := &Failover{
		URL: "redis+sentinel://" + server.Addr + "?master_name=main", SentinelAddr: server.Addr, Primary: primary, Replica: replica,
		sentinel: redis.NewSentinelClient(&redis.Options{Addr: server.Addr}),
	}
	t.Cleanup(func() { _ = f.sentinel.Close() })
	testenv.Until(t, "Sentinel knows the replica", func() bool {
		known := f.sentinel.Replicas(t.Context(), "main").Val()
		return len(known) > 0 && known[0]["master-link-status"] == "ok"
	})
	return f
}

// Switch sends SENTINEL FAILOVER, and returns once Sentinel names the new primary. The old one
// goes on taking writes for some seconds.
func (f *Failover) Switch() {
	t := f.Primary.t
	t.Helper()
	// Sentinel refuses until it has fresh news of the replica.
	testenv.Until(t, "Sentinel starts a failover", func() bool { return f.sentinel.Failover(t.Context(), "main").Err() == nil })
	testenv.Until(t, "the replica is the primary", func() bool {
		return f.sentinel.Master(t.Context(), "main").Val()["port"] == port(f.Replica.Addr)
	})
	f.Primary, f.Replica = f.Replica, f.Primary
}

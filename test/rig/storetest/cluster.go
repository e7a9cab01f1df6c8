package storetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// Cluster starts a cluster of one node that has every slot.
func Cluster(t testing.TB) *Server {
	t.Helper()
	s := clusterNode(t)
	require.NoError(t, s.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	s.awaitCluster()
	return s
}

func clusterNode(t testing.TB) *Server {
	t.Helper()
	s := Redis(t, "--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1", "--cluster-port", port(testenv.FreeAddr(t)),
		"--cluster-allow-replica-migration", "no", "--repl-diskless-sync-delay", "0")
	s.URL = "redis+cluster://" + s.Addr
	return s
}

func (s *Server) awaitCluster() {
	s.t.Helper()
	testenv.Until(s.t, "the cluster is up", func() bool {
		return strings.Contains(s.Client.ClusterInfo(s.t.Context()).Val(), "cluster_state:ok")
	})
}

func (s *Server) nodeID() string { return s.Client.ClusterMyID(s.t.Context()).Val() }

// AddNode adds a primary with no slots to the server's cluster.
func (s *Server) AddNode() *Server {
	s.t.Helper()
	ctx, node := s.t.Context(), clusterNode(s.t)
	bus := node.Client.ConfigGet(ctx, "cluster-port").Val()["cluster-port"]
	require.NoError(s.t, s.Client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", port(node.Addr), bus).Err())
	testenv.Until(s.t, "the nodes know each other", func() bool {
		return strings.Contains(s.Client.ClusterNodes(ctx).Val(), node.nodeID()) && strings.Contains(node.Client.ClusterNodes(ctx).Val(), s.nodeID())
	})
	node.awaitCluster()
	return node
}

// AddClusterReplica adds a replica of the server to its cluster, and returns it once it is in step.
func (s *Server) AddClusterReplica() *Server {
	s.t.Helper()
	replica := s.AddNode()
	require.NoError(s.t, replica.Client.ClusterReplicate(s.t.Context(), s.nodeID()).Err())
	s.awaitReplica(replica)
	return replica
}

// MoveSlot moves the slot of a key to another node as redis-cli does, one key at a time. It calls
// moved after each.
func (s *Server) MoveSlot(key string, to *Server, moved func()) {
	t, ctx := s.t, s.t.Context()
	t.Helper()
	slot := int(s.Client.ClusterKeySlot(ctx, key).Val())
	require.NoError(t, to.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "IMPORTING", s.nodeID()).Err())
	require.NoError(t, s.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "MIGRATING", to.nodeID()).Err())
	for {
		keys, err := s.Client.ClusterGetKeysInSlot(ctx, slot, 1).Result()
		require.NoError(t, err)
		if len(keys) == 0 {
			break
		}
		require.NoError(t, s.Client.Migrate(ctx, "127.0.0.1", port(to.Addr), keys[0], 0, testenv.Patience).Err(), "migrate %s", keys[0])
		moved()
	}
	for _, node := range []*Server{to, s} {
		require.NoError(t, node.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, "NODE", to.nodeID()).Err())
	}
}

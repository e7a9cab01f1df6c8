package storetest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/testenv"
)

// Cluster starts a cluster of one node that has every slot.
func Cluster(t testing.TB) *Server {
	t.Helper()
	s := Redis(t, "--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1", "--cluster-port", port(testenv.FreeAddr(t)))
	require.NoError(t, s.Client.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	testenv.Until(t, "the cluster is up", func() bool {
		return strings.Contains(s.Client.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
	})
	s.URL = "redis+cluster://" + s.Addr
	return s
}

// TLS starts a server with a self-signed certificate. Its URL is that of the
// TLS port.
func TLS(t testing.TB) *Server {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	file := testenv.WriteFile(t, t.TempDir(), "server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	addr := testenv.FreeAddr(t)
	s := Redis(t, "--tls-port", port(addr), "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")
	s.URL = "rediss://" + addr
	return s
}

// A Failover is a primary and its replica, watched by one Sentinel.
type Failover struct {
	URL              string
	Primary, Replica *Server
}

// Sentinel starts a [Failover] that promotes the replica about a second after
// the primary is killed.
func Sentinel(t testing.TB) Failover {
	t.Helper()
	primary := Redis(t, "--repl-diskless-sync-delay", "0")
	replica := Redis(t, "--replicaof", "127.0.0.1", port(primary.Addr))
	testenv.Until(t, "the replica is online", func() bool {
		return strings.Contains(replica.Client.Info(t.Context(), "replication").Val(), "master_link_status:up")
	})
	sentinel := Redis(t, "--sentinel", "monitor", "main", "127.0.0.1", port(primary.Addr), "1",
		"--sentinel", "down-after-milliseconds", "main", "1000", "--sentinel", "failover-timeout", "main", "3000")
	watcher := redis.NewSentinelClient(&redis.Options{Addr: sentinel.Addr})
	defer func() { _ = watcher.Close() }()
	testenv.Until(t, "Sentinel knows the replica", func() bool {
		known := watcher.Replicas(t.Context(), "main").Val()
		return len(known) == 1 && known[0]["master-link-status"] == "ok"
	})
	return Failover{URL: "redis+sentinel://" + sentinel.Addr + "?master_name=main", Primary: primary, Replica: replica}
}

func port(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

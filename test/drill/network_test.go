//go:build drill

package drill

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/storetest"
)

// Toxics, as toxiproxy takes them.
const (
	// Redis applies each command and its reply vanishes. Lifting this toxic
	// closes the connections.
	dropReplies = `{"type":"timeout","stream":"downstream","attributes":{"timeout":0}}`
	// Commands wait in the network, and all arrive when this toxic is lifted.
	delayCommands = `{"type":"latency","stream":"upstream","attributes":{"latency":600000}}`
)

// A link is the network between the Redis servers and the process that dials url.
type link struct {
	t       testing.TB
	proxies []*toxiproxy.Proxy
	url     string
}

// newLink puts a proxy in front of each server, and one in front of Sentinel that makes it name
// those proxies in place of the servers.
func newLink(t testing.TB, servers *storetest.Failover, tap *tap) *link {
	t.Helper()
	l := &link{t: t}
	var ports []string
	for _, server := range []*storetest.Server{servers.Primary, servers.Replica} {
		proxy := tap.proxy(t, server.Addr)
		l.proxies = append(l.proxies, proxy)
		ports = append(ports, port(t, server.Addr), port(t, proxy.Listen))
		require.Len(t, proxy.Listen, len(server.Addr), "a reply must keep its length")
	}
	sentinel, rename := newProxy(t, servers.SentinelAddr), strings.NewReplacer(ports...)
	addFilter(t, sentinel, "downstream", func(reply []byte) []byte { return []byte(rename.Replace(string(reply))) })
	l.url = strings.Replace(servers.URL, servers.SentinelAddr, sentinel.Listen, 1)
	return l
}

func port(t testing.TB, addr string) string {
	_, port, err := net.SplitHostPort(addr)
	require.NoError(t, err)
	return port
}

func newProxy(t testing.TB, upstream string) *toxiproxy.Proxy {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, "redis", "127.0.0.1:0", upstream)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return proxy
}

// addToxic applies a toxic until the function that it returns is called.
func (l *link) addToxic(toxic string) (lift func()) {
	var name string
	for _, proxy := range l.proxies {
		added, err := proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
		require.NoError(l.t, err)
		name = added.Name
	}
	return func() {
		for _, proxy := range l.proxies {
			assert.NoError(l.t, proxy.Toxics.RemoveToxic(l.t.Context(), name))
		}
	}
}

// A filter is a toxic that passes on what a function makes of each piece of data.
type filter struct{ apply func([]byte) []byte }

// addFilter is for a proxy that has no connections yet.
func addFilter(t testing.TB, proxy *toxiproxy.Proxy, stream string, apply func([]byte) []byte) {
	toxics.Register("filter", new(filter))
	added, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":"filter","stream":%q}`, stream)))
	require.NoError(t, err)
	added.Toxic.(*filter).apply = apply
}

func (f *filter) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			chunk.Data = f.apply(chunk.Data)
			if len(chunk.Data) > 0 {
				stub.Output <- chunk
			}
		}
	}
}

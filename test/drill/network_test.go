//go:build drill

package drill

import (
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Toxics, as toxiproxy takes them.
const (
	// Redis applies each command and its reply vanishes. Lifting this toxic
	// closes the connections.
	dropReplies = `{"type":"timeout","stream":"downstream","attributes":{"timeout":0}}`
	// Commands wait in the network, and all arrive when this toxic is lifted.
	delayCommands = `{"type":"latency","stream":"upstream","attributes":{"latency":600000}}`
)

// A link is the network between Redis and the processes that dial url.
type link struct {
	t     testing.TB
	proxy *toxiproxy.Proxy
	url   string
}

func newLink(t testing.TB, redisAddr string) *link {
	t.Helper()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, "redis", "127.0.0.1:0", redisAddr)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return &link{t: t, proxy: proxy, url: "redis://" + proxy.Listen}
}

// addToxic applies a toxic until the function that it returns is called.
func (l *link) addToxic(toxic string) (lift func()) {
	added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(toxic))
	require.NoError(l.t, err)
	return func() { assert.NoError(l.t, l.proxy.Toxics.RemoveToxic(l.t.Context(), added.Name)) }
}

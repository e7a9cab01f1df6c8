package wire_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// sender returns a function that sends the remote a prompt, and reads its reply.
func sender(t *testing.T, remote *httptest.Server) func() error {
	t.Helper()
	t.Cleanup(remote.Close)
	server, err := wire.New(llm.Endpoint{URL: remote.URL, HTTP: remote.Client()}, wire.Vendor{})
	require.NoError(t, err)
	return func() error {
		resp, err := wire.Post(t.Context(), server, remote.URL, func() string { return "prompt" })
		if err != nil {
			return server.Explain(t.Context(), "tiny", err)
		}
		return resp.Body.Close()
	}
}

func TestARequestThatWasReadAndDroppedIsBilledAndNotRepeated(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		if requests.Add(1) != 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	send := sender(t, remote)

	assert.True(t, requireFault(t, llm.Broken, send()).Billed, "on a new connection")
	require.NoError(t, send())
	assert.True(t, requireFault(t, llm.Broken, send()).Billed, "on a kept connection")
	assert.EqualValues(t, 3, requests.Load())

	remote.Close()
	assert.False(t, requireFault(t, llm.Unavailable, send()).Billed, "with no connection")
}

// A breakingConn fails halfway through a write, once it is told to.
type breakingConn struct {
	net.Conn
	breaks *atomic.Bool
}

func (c breakingConn) Write(p []byte) (int, error) {
	if c.breaks.Swap(false) {
		return len(p) / 2, syscall.EPIPE
	}
	return c.Conn.Write(p)
}

func TestARequestThatAKeptConnectionCouldNotCarryIsRepeated(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	var breaks atomic.Bool
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	remote.Client().Transport.(*http.Transport).DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		return breakingConn{conn, &breaks}, err
	}
	send := sender(t, remote)
	require.NoError(t, send())

	breaks.Store(true)
	require.NoError(t, send())
	assert.EqualValues(t, 2, requests.Load())
}

func TestConnectionsAreKeptExceptToLlamaServer(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]int{"nginx": 1, "llama.cpp": 3} {
		clients := make(chan string, 3)
		send := sender(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			clients <- r.RemoteAddr
			w.Header().Set("Server", name)
		})))
		connections := map[string]bool{}
		for range cap(clients) {
			require.NoError(t, send())
			connections[<-clients] = true
		}
		assert.Len(t, connections, want, name)
	}
}

package wire_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

func TestARequestIsRepeatedOnlyWhenAKeptConnectionHadClosed(t *testing.T) {
	t.Parallel()
	var requests, hangUps atomic.Int64
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		body, _ := io.ReadAll(r.Body)
		if hangUps.Add(-1) >= 0 {
			panic(http.ErrAbortHandler)
		}
		assert.JSONEq(t, `"prompt"`, string(body))
	}))
	defer remote.Close()
	server, err := wire.New(llm.Endpoint{URL: remote.URL, HTTP: remote.Client()}, wire.Vendor{})
	require.NoError(t, err)

	for _, step := range []struct {
		name              string
		hangUps, requests int64
		answered          bool
	}{
		{"a new connection closes", 1, 1, false},
		{"a connection is kept", 0, 1, true},
		{"the kept one closes", 1, 2, true},
		{"and so does the next", 9, 2, false},
	} {
		requests.Store(0)
		hangUps.Store(step.hangUps)
		resp, err := wire.Post(t.Context(), server, remote.URL, func() string { return "prompt" })
		if err == nil {
			require.NoError(t, resp.Body.Close())
		}
		assert.Equal(t, step.answered, err == nil, "%s: %v", step.name, err)
		assert.Equal(t, step.requests, requests.Load(), step.name)
	}
}

package grpc

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const shortTimeout = 300 * time.Millisecond

// openTimed returns the body of a response that is written under a deadline, over HTTP/2.
func openTimed(t *testing.T, handler http.HandlerFunc) io.Reader {
	server := httptest.NewUnstartedServer(limitWrites(handler, shortTimeout))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	require.NoError(t, err)
	resp, err := server.Client().Do(req)
	require.NoError(t, err)
	t.Cleanup(func() { _ = resp.Body.Close() })
	return resp.Body
}

func TestAQuietStreamOutlastsTheWriteDeadline(t *testing.T) {
	t.Parallel()
	body, err := io.ReadAll(openTimed(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "first")
		_ = http.NewResponseController(w).Flush()
		time.Sleep(3 * shortTimeout) // the silence is what is tested
		_, _ = io.WriteString(w, " last")
	}))

	require.NoError(t, err)
	assert.Equal(t, "first last", string(body))
}

func TestAClientThatStopsReadingIsDisconnected(t *testing.T) {
	t.Parallel()
	ended := make(chan error, 1)
	openTimed(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := w.Write(make([]byte, 32<<20))
		ended <- err
	})

	assert.ErrorIs(t, <-ended, os.ErrDeadlineExceeded)
}

package telemetry_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/telemetry"
)

func TestARequestContinuesItsCallersTraceUnderItsRoute(t *testing.T) {
	tel, finish := traced(t)
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/things/"+secret+"?q="+secret, nil)
	req.Header.Set("Traceparent", traceparent)
	req.Header.Set("Authorization", "Bearer "+secret)
	tel.Requests(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		telemetry.Route(r.Context(), "/things/:id", "c-1")
		http.Error(w, secret, http.StatusServiceUnavailable)
	})).ServeHTTP(httptest.NewRecorder(), req)

	spans := finish()
	require.Len(t, spans, 1)
	span := spans[0]
	assert.Equal(t, []string{"GET /things/:id", "server", traceID, parentID}, []string{span.Name, span.Kind, span.Trace, span.Parent})
	assert.True(t, span.Failed)
	assert.Equal(t, map[string]string{
		"http.request.method": "GET", "http.route": "/things/:id", "http.response.status_code": "503",
		"error.type": "503", "delibera.correlation_id": "c-1",
	}, span.Attributes)
}

func TestProbesHaveNoSpanAndUnknownRequestsAPlainOne(t *testing.T) {
	tel, finish := traced(t)
	for _, path := range []string{"/api/v1/health", "/api/v1/ready/", "/grpc.health.v1.Health/Check", "/" + secret} {
		tel.Requests(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), secret, path, nil))
	}

	spans := finish()
	require.Len(t, spans, 1)
	assert.Equal(t, "HTTP", spans[0].Name)
	assert.False(t, spans[0].Failed, "a 404 is the caller's error")
}

func TestATracedStreamFlushesAndSetsDeadlines(t *testing.T) {
	tel, finish := traced(t)
	server := httptest.NewServer(tel.Requests(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		assert.NoError(t, control.SetReadDeadline(time.Time{}))
		assert.NoError(t, control.SetWriteDeadline(time.Now().Add(time.Minute)))
		_, _ = io.WriteString(w, "first")
		assert.NoError(t, control.Flush())
		<-r.Context().Done()
	})))
	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	require.NoError(t, err)
	resp, err := server.Client().Do(req)
	require.NoError(t, err)
	first, err := io.ReadAll(io.LimitReader(resp.Body, 5))
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	server.Close()

	assert.Equal(t, "first", string(first))
	assert.Len(t, finish(), 1)
}

func TestRequestsAreNotWrappedWhenTracingIsOff(t *testing.T) {
	mux := http.NewServeMux()
	assert.Same(t, mux, start(t).Requests(mux))
}

package apptest

import (
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apiclient"
	"delibera/test/rig/testenv"
)

// A Client calls one API node. Paths are under /api/v1 unless they are whole
// URLs. A failure ends the test, so only [Client.Try] suits another goroutine.
type Client struct {
	apiclient.Client

	t testing.TB
}

// NewClient returns a client of the node at a URL.
func NewClient(t testing.TB, url string) *Client {
	t.Helper()
	// A kept connection would fail the first write to a restarted node.
	transport := &http.Transport{DisableKeepAlives: true}
	return &Client{apiclient.Client{URL: url, HTTP: &http.Client{Transport: transport, Timeout: 2 * testenv.Patience}}, t}
}

// With returns a client that also sends a header.
func (c *Client) With(name, value string) *Client {
	return &Client{c.Client.With(name, value), c.t}
}

// In returns a client whose failures are those of a subtest.
func (c *Client) In(t testing.TB) *Client {
	t.Helper()
	return &Client{c.Client, t}
}

// Try sends a request and reads the whole reply.
func (c *Client) Try(method, path, body string) (Reply, error) {
	resp, err := c.Open(c.t.Context(), method, path, body)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: string(text), t: c.t}, err
}

// Do is [Client.Try] where the node must answer.
func (c *Client) Do(method, path, body string) Reply {
	c.t.Helper()
	reply, err := c.Try(method, path, body)
	require.NoError(c.t, err)
	return reply
}

// Get sends a GET.
func (c *Client) Get(path string) Reply {
	c.t.Helper()
	return c.Do(http.MethodGet, path, "")
}

// Post sends a POST.
func (c *Client) Post(path, body string) Reply {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Delete sends a DELETE.
func (c *Client) Delete(path string) Reply {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, "")
}

// Create queues a debate.
func (c *Client) Create(body string) api.Debate {
	c.t.Helper()
	return As[api.Debate](c.Post("/debates/async", body), http.StatusAccepted)
}

// Debate returns a debate as it stands.
func (c *Client) Debate(id run.ID) api.Debate {
	c.t.Helper()
	return As[api.Debate](c.Get(Path(id)), http.StatusOK)
}

// Await returns a debate once its stream has ended.
func (c *Client) Await(id run.ID) api.Debate {
	c.t.Helper()
	c.Stream(id).Rest()
	return c.Debate(id)
}

// Path is a debate's own route.
func Path(id run.ID) string { return "/debates/" + string(id) }

// A Reply is a whole HTTP response.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// As decodes a reply, which must have the status.
func As[T any](r Reply, status int) T {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%.2000s", r.Body)
	var v T
	require.NoError(r.t, json.Unmarshal([]byte(r.Body), &v), "%.2000s", r.Body)
	return v
}

// Problem decodes an error, which must have the status and be well formed.
func (r Reply) Problem(status int) api.Problem {
	r.t.Helper()
	p := As[api.Problem](r, status)
	require.Equal(r.t, "application/problem+json", r.Header.Get("Content-Type"))
	require.Equal(r.t, status, p.Status)
	require.Equal(r.t, r.Header.Get("X-Correlation-Id"), p.CorrelationID)
	require.NotContains(r.t, []string{p.Type, p.Title, p.Detail, p.CorrelationID}, "", r.Body)
	return p
}

// JSON encodes a request's body.
func JSON[T any](t testing.TB, v T) string {
	t.Helper()
	body, err := json.Marshal(v)
	require.NoError(t, err)
	return string(body)
}

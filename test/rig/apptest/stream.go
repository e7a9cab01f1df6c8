package apptest

import (
	"encoding/json"
	"iter"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apiclient"
)

// A Stream is one connection to a debate's events. It never reconnects.
type Stream struct {
	Header http.Header

	t    testing.TB
	next func() (api.Event, error, bool)
}

// Stream follows a debate's rounds.
func (c *Client) Stream(id run.ID) *Stream {
	c.t.Helper()
	return c.StreamAt(Path(id) + "/stream")
}

// StreamAt follows the stream at a path, which may have a query. It returns
// once the headers have come.
func (c *Client) StreamAt(path string) *Stream {
	c.t.Helper()
	resp, err := c.Open(c.t.Context(), http.MethodGet, path, "")
	require.NoError(c.t, err)
	next, stop := iter.Pull2(apiclient.Events(resp.Body))
	c.t.Cleanup(func() {
		_ = resp.Body.Close()
		stop()
	})
	require.Equal(c.t, http.StatusOK, resp.StatusCode)
	return &Stream{Header: resp.Header, t: c.t, next: next}
}

// Next waits for an event.
func (s *Stream) Next() api.Event {
	s.t.Helper()
	event, ok := s.read()
	require.True(s.t, ok, "the stream ended")
	return event
}

// Rest returns every event until the server ends the stream.
func (s *Stream) Rest() []api.Event {
	s.t.Helper()
	events := []api.Event{}
	for event, ok := s.read(); ok; event, ok = s.read() {
		events = append(events, event)
	}
	return events
}

func (s *Stream) read() (api.Event, bool) {
	s.t.Helper()
	event, err, ok := s.next()
	require.NoError(s.t, err)
	return event, ok
}

// Names lists the events' names.
func Names(events []api.Event) []api.EventName {
	names := make([]api.EventName, len(events))
	for i, event := range events {
		names[i] = event.Name
	}
	return names
}

// Data decodes an event.
func Data[T any](t testing.TB, event api.Event) T {
	t.Helper()
	var v T
	require.NoError(t, json.Unmarshal(event.Data, &v))
	return v
}

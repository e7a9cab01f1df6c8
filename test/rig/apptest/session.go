package apptest

import (
	"net/http"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/testenv"
)

// SessionPath is a session's own route.
func SessionPath(id run.ID) string { return "/sessions/" + string(id) }

// CreateSession starts a session.
func (c *Client) CreateSession(body string) api.Session {
	c.t.Helper()
	return As[api.Session](c.Post("/sessions", body), http.StatusAccepted)
}

// AwaitSession returns a session once it has finished or waits at a gate.
func (c *Client) AwaitSession(id run.ID) (session api.Session) {
	c.t.Helper()
	testenv.Until(c.t, "the session stops", func() bool {
		session = As[api.Session](c.Get(SessionPath(id)), http.StatusOK)
		return session.Status.Finished() || session.Status == run.AwaitingApproval
	})
	return session
}

package client

import (
	"context"
	"iter"
	"net/url"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func sessionPath(id run.ID) string { return route("/sessions", string(id)) }

// Workflows lists the graphs that a session can follow. A server with sessions
// turned off answers this, and every other request about them, with 404.
func (c *Client) Workflows(ctx context.Context) ([]workflow.Graph, error) {
	return call[[]workflow.Graph](ctx, c, get("/workflows"))
}

// CreateSession queues a session.
func (c *Client) CreateSession(ctx context.Context, req api.CreateSession) (api.Session, error) {
	return post[api.Session](ctx, c, creation("/sessions"), req)
}

// Session returns a session as it stands.
func (c *Client) Session(ctx context.Context, id run.ID) (api.Session, error) {
	return call[api.Session](ctx, c, get(sessionPath(id)))
}

// Sessions returns a page of sessions, newest first, and how many match in all.
func (c *Client) Sessions(ctx context.Context, filter api.SessionFilter, page api.Page) ([]api.Session, int, error) {
	query := url.Values{"workflow": {filter.Workflow}, "status": {filter.Status}}
	return counted[[]api.Session](ctx, c, get(paged("/sessions", query, page)))
}

// CancelSession ends a session. What it wrote stays.
func (c *Client) CancelSession(ctx context.Context, id run.ID) error {
	return c.remove(ctx, request{path: sessionPath(id)})
}

// ApproveSession answers a session's gate.
func (c *Client) ApproveSession(ctx context.Context, id run.ID, decision api.Decision) (api.Session, error) {
	return post[api.Session](ctx, c, approval(sessionPath(id), decision), decision)
}

// SessionLog returns a session's spec and its whole log.
func (c *Client) SessionLog(ctx context.Context, id run.ID) (api.Log, error) {
	return c.log(ctx, sessionPath(id))
}

// FollowSession is [Client.Follow] for a session, whose events are its log's entries.
func (c *Client) FollowSession(ctx context.Context, id run.ID) iter.Seq2[api.Event, error] {
	return c.follow(ctx, sessionPath(id)+"/stream")
}

package client

import (
	"context"

	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

// Templates lists the councils.
func (c *Client) Templates(ctx context.Context) ([]api.Template, error) {
	return call[[]api.Template](ctx, c, get("/templates"))
}

// Template describes one council.
func (c *Client) Template(ctx context.Context, id string) (api.Template, error) {
	return call[api.Template](ctx, c, get(route("/templates", id)))
}

// Diagnostics reports on the whole installation as it is now: it waits for nothing to recover.
func (c *Client) Diagnostics(ctx context.Context) (api.Diagnostics, error) {
	req := get("/diagnostics")
	req.once = true
	return call[api.Diagnostics](ctx, c, req)
}

// Workflows lists the graphs that a session can follow. A server with sessions turned off answers 404.
func (c *Client) Workflows(ctx context.Context) ([]workflow.Graph, error) {
	return call[[]workflow.Graph](ctx, c, get("/workflows"))
}

package client

import (
	"context"
	"net/url"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func debatePath(id run.ID) string { return route("/debates", string(id)) }

// Create queues a debate.
func (c *Client) Create(ctx context.Context, req api.CreateDebate) (api.Debate, error) {
	return post[api.Debate](ctx, c, creation("/debates/async"), req)
}

// Retry queues a debate that goes on from a failed or cancelled one.
func (c *Client) Retry(ctx context.Context, id run.ID) (api.Debate, error) {
	return call[api.Debate](ctx, c, creation(debatePath(id)+"/retry"))
}

// Get returns a debate as it stands.
func (c *Client) Get(ctx context.Context, id run.ID) (api.Debate, error) {
	return call[api.Debate](ctx, c, get(debatePath(id)))
}

// List returns a page of debates, newest first, and how many match in all.
func (c *Client) List(ctx context.Context, filter api.Filter, page api.Page) ([]api.Debate, int, error) {
	query := url.Values{"templateId": {filter.TemplateID}, "status": {filter.Status}}
	return counted[[]api.Debate](ctx, c, get(paged("/debates", query, page)))
}

// Cancel ends a debate.
func (c *Client) Cancel(ctx context.Context, id run.ID) error {
	return c.remove(ctx, request{path: debatePath(id)})
}

// Approve answers a debate's gate.
func (c *Client) Approve(ctx context.Context, id run.ID, decision api.Decision) (api.Debate, error) {
	return post[api.Debate](ctx, c, approval(debatePath(id), decision), decision)
}

// approval is repeated only if it names its gate. Otherwise it could pass the next.
func approval(path string, decision api.Decision) request {
	return request{path: path + "/approve", once: decision.RequestID == ""}
}

// An Export is a kind of file that the server makes of a debate.
type Export string

// The exports.
const (
	Markdown Export = "markdown"
	SARIF    Export = "sarif"
)

// Export returns a debate as a file.
func (c *Client) Export(ctx context.Context, id run.ID, kind Export) ([]byte, error) {
	r, err := c.do(ctx, get(route(debatePath(id)+"/export", string(kind))))
	return r.body, err
}

// Log returns a debate's spec and its whole log.
func (c *Client) Log(ctx context.Context, id run.ID) (api.Log, error) {
	return c.log(ctx, debatePath(id))
}

func (c *Client) log(ctx context.Context, path string) (api.Log, error) {
	var whole api.Log
	for number := 1; ; number++ {
		page, err := call[api.Log](ctx, c, get(paged(path+"/events", url.Values{}, api.Page{Number: number, Size: api.MaxPageSize})))
		if err != nil {
			return api.Log{}, err
		}
		if number == 1 {
			whole.Spec = page.Spec
		}
		whole.Entries, whole.Total = append(whole.Entries, page.Entries...), page.Total
		if len(page.Entries) < api.MaxPageSize || len(whole.Entries) >= page.Total {
			return whole, nil
		}
	}
}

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

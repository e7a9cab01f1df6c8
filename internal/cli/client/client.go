// Package client calls the HTTP API as any outside program would. Of this module it imports only the types that the API
// sends.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"delibera/internal/corpus"
	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

const prefix = "/api/v1"

// A Client talks to one server, from any number of goroutines. An error that
// the server gave is an [*api.Problem].
//
// Once the server has answered, a request that is safe to repeat outlasts a
// restart of the server or of its Redis.
type Client struct {
	server string
	header http.Header
	http   *http.Client
	// reached is set once the server has answered. After that, a refused connection means a restart, not a wrong
	// address.
	reached atomic.Bool

	// patience is how long a server may stay unavailable.
	patience time.Duration
	// silence is how long a stream may miss its heartbeats.
	silence time.Duration
}

// New returns a client of a server, named as in http://localhost:8080,
// localhost:8080 or https://example.com/delibera/api/v1. The API key and the tenant may be empty.
func New(server, key, tenant string) (*Client, error) {
	base, err := parseServer(server)
	if err != nil {
		return nil, err
	}
	key, tenant = strings.TrimSpace(key), strings.TrimSpace(tenant)
	if strings.ContainsFunc(key+tenant, unicode.IsControl) {
		return nil, errors.New("an API key or a tenant is one line of printable characters")
	}
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	if tenant != "" {
		header.Set("X-Tenant-Id", tenant)
	}
	// A followed redirect turns a DELETE into a GET, which then seems to have worked.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		server: base, header: header, http: &http.Client{CheckRedirect: stay},
		patience: time.Minute, silence: 50 * time.Second,
	}, nil
}

func parseServer(server string) (string, error) {
	if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	// The address is not quoted, since it may contain a password.
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return "", errors.New("a server's address looks like http://localhost:8080, with no user and no query")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), prefix)
	return fmt.Sprintf("%s://%s%s", u.Scheme, u.Host, path), nil
}

// Server is the server's address.
func (c *Client) Server() string { return c.server }

// Status is the HTTP status of an error that the server gave, and otherwise 0.
func Status(err error) int {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status
	}
	return 0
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

// Workflows lists the graphs that a session can follow. A server with sessions turned off answers 404.
func (c *Client) Workflows(ctx context.Context) ([]workflow.Graph, error) {
	return call[[]workflow.Graph](ctx, c, get("/workflows"))
}

// embeddingTimeout allows for a long document on a slow embedding server.
const embeddingTimeout = 30 * time.Minute

func corpusPath(id corpus.ID) string { return route("/corpora", string(id)) }

// Corpora lists the tenant's corpora.
func (c *Client) Corpora(ctx context.Context) ([]corpus.Corpus, error) {
	return call[[]corpus.Corpus](ctx, c, get("/corpora"))
}

// CreateCorpus makes an empty corpus.
func (c *Client) CreateCorpus(ctx context.Context, req api.CreateCorpus) (api.Corpus, error) {
	return post[api.Corpus](ctx, c, request{path: "/corpora", once: true}, req)
}

// DeleteCorpus removes a corpus and its documents.
func (c *Client) DeleteCorpus(ctx context.Context, id corpus.ID) error {
	return c.remove(ctx, request{path: corpusPath(id), once: true})
}

// Documents lists a corpus's documents.
func (c *Client) Documents(ctx context.Context, id corpus.ID) ([]corpus.Document, error) {
	return call[[]corpus.Document](ctx, c, get(corpusPath(id)+"/documents"))
}

// Upload indexes a file, in place of any document with the same source.
func (c *Client) Upload(ctx context.Context, id corpus.ID, source string, file api.File) (api.Document, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", file.Name)
	if err != nil {
		return api.Document{}, err
	}
	_, err = part.Write(file.Data)
	if err := errors.Join(err, form.WriteField("source", source), form.WriteField("charset", file.Charset), form.Close()); err != nil {
		return api.Document{}, err
	}
	return call[api.Document](ctx, c, request{
		method: http.MethodPost, path: corpusPath(id) + "/documents", body: body.Bytes(),
		header: http.Header{"Content-Type": {form.FormDataContentType()}}, timeout: embeddingTimeout,
	})
}

// DeleteDocument removes one document.
func (c *Client) DeleteDocument(ctx context.Context, id corpus.ID, document corpus.DocumentID) error {
	return c.remove(ctx, request{path: route(corpusPath(id)+"/documents", string(document)), once: true})
}

// Search returns a corpus's best passages first.
func (c *Client) Search(ctx context.Context, id corpus.ID, req api.Search) ([]corpus.Hit, error) {
	return post[[]corpus.Hit](ctx, c, request{path: corpusPath(id) + "/search", timeout: embeddingTimeout}, req)
}

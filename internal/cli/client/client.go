// Package client calls the HTTP API as any outside program would. Of this module it imports only the types that the API
// sends.
package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"delibera/internal/server/api"
)

const prefix = "/api/v1"

// Options say who is calling. Each may be empty.
type Options struct {
	APIKey string
	Tenant string
}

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
// localhost:8080 or https://example.com/delibera/api/v1.
func New(server string, opts Options) (*Client, error) {
	base, err := parseServer(server)
	if err != nil {
		return nil, err
	}
	key, tenant := strings.TrimSpace(opts.APIKey), strings.TrimSpace(opts.Tenant)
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

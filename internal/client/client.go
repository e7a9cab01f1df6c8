// Package client calls the HTTP API as any outside program would. Of this
// module it needs only the types of package api.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"delibera/internal/api"
	"delibera/internal/run"
)

// A Client talks to one server. An error that the server gave is an [*api.Problem].
type Client struct {
	base string
}

// New returns a client of the server at a URL such as http://localhost:8080.
func New(server string) *Client {
	return &Client{base: strings.TrimSuffix(server, "/") + "/api/v1"}
}

// Create queues a debate.
func (c *Client) Create(ctx context.Context, req api.CreateDebate) (api.Debate, error) {
	body, err := json.Marshal(req)
	if err != nil {
		return api.Debate{}, err
	}
	return call[api.Debate](ctx, c, http.MethodPost, "/debates/async", body)
}

// Get returns a debate as it stands.
func (c *Client) Get(ctx context.Context, id run.ID) (api.Debate, error) {
	return call[api.Debate](ctx, c, http.MethodGet, "/debates/"+string(id), nil)
}

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	var v T
	resp, err := c.send(ctx, method, path, body, http.Header{})
	if err != nil {
		return v, err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&v); err != nil {
		return v, fmt.Errorf("read the reply to %s %s: %w", method, path, err)
	}
	return v, nil
}

// send returns a response whose status is a success.
func (c *Client) send(ctx context.Context, method, path string, body []byte, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = header
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil || resp.StatusCode < http.StatusBadRequest {
		return resp, err
	}
	defer resp.Body.Close()
	// A proxy's error page is no problem+json, and then the status is all there is.
	problem := &api.Problem{Status: resp.StatusCode, Detail: resp.Status}
	_ = json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(problem)
	return nil, problem
}

// Package mcp offers the service as tools of the Model Context Protocol, over
// streamable HTTP. It keeps no sessions, so any node can answer any request. It
// only translates, and imports no store.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/auth"
	"delibera/internal/server/service"
	"delibera/internal/telemetry"
)

const (
	// Path is where clients expect the handler.
	Path = "/mcp"
	// keylessTenant keeps a model that needs no key away from everyone else's debates.
	keylessTenant run.Tenant = "mcp"
)

type server struct {
	service *service.Service
	keys    auth.Keys
	log     *zap.Logger
	// anyHost serves behind a proxy on loopback, which passes on the public Host.
	// localHost refuses that, since it is also what DNS rebinding looks like.
	anyHost, localHost http.Handler
}

// New returns the handler. Whoever mounts it sets X-Correlation-Id on the
// request and guards against cross-origin writes.
func New(svc *service.Service, keys auth.Keys, log *zap.Logger) http.Handler {
	s := &server{service: svc, keys: keys, log: log}
	tools := sdk.NewServer(&sdk.Implementation{Name: "delibera", Title: "Delibera", Version: "v1"}, &sdk.ServerOptions{
		Instructions: instructions,
		// The tools never change, so no client need hold a stream open to hear of it.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	s.addTools(tools)
	handler := func(anyHost bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, &sdk.StreamableHTTPOptions{
			Stateless: true, DisableLocalhostProtection: anyHost, MaxRequestBodyBytes: -1, // readMessage has seen to it
		})
	}
	s.anyHost, s.localHost = handler(true), handler(false)
	return s
}

// A visit is what a tool knows of the HTTP request that called it.
type visit struct {
	caller service.Caller
	out    *stream
	// afterLeaving runs a function when the client has gone. The SDK cuts a
	// tool's context loose from the request's.
	afterLeaving func(func()) (stop func() bool)
}

type visitKey struct{}

func (s *server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	ctx, out := req.Context(), newStream(w)
	tenant, err := s.identify(req.Header)
	if err != nil {
		refuse(out, idOf(req.Body), service.Explain(err))
		return
	}
	if req.Method == http.MethodPost {
		if err := readMessage(w, req); err != nil {
			refuse(out, jsonrpc.ID{}, service.Explain(err))
			return
		}
	}
	handler := s.anyHost
	if len(s.keys) == 0 && req.Header.Get("Origin") != "" {
		handler = s.localHost // a browser, and no key to tell its user from a stranger's page
	}
	handler.ServeHTTP(out, req.WithContext(context.WithValue(ctx, visitKey{}, visit{
		caller:       service.Caller{Tenant: tenant, CorrelationID: req.Header.Get("X-Correlation-Id"), Trace: telemetry.Traceparent(ctx)},
		out:          out,
		afterLeaving: func(f func()) func() bool { return context.AfterFunc(ctx, f) },
	})))
}

func (s *server) identify(header http.Header) (run.Tenant, error) {
	named := header.Get("X-Tenant-Id")
	if len(s.keys) == 0 && named != "" && run.Tenant(named) != keylessTenant {
		return "", &api.Problem{Status: http.StatusForbidden, Detail: fmt.Sprintf(
			"without DELIBERA_API_KEYS, MCP acts only as the tenant %q: leave out X-Tenant-Id", keylessTenant)}
	}
	return s.keys.Identify(header.Get("Authorization"), named, keylessTenant)
}

// readMessage holds a body to the API's limits before the SDK parses it.
func readMessage(w http.ResponseWriter, req *http.Request) error {
	tooLong := &api.Problem{Status: http.StatusRequestEntityTooLarge, Detail: fmt.Sprintf("a body is at most %d MiB", api.MaxBodyBytes>>20)}
	if req.ContentLength > api.MaxBodyBytes {
		return tooLong
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, api.MaxBodyBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLong
	}
	if err != nil {
		return api.Invalid{"body": {"the body could not be read to its end"}}
	}
	message, _, err := api.Decode[json.RawMessage](body)
	if err != nil {
		return err
	}
	// The SDK would run every call of a batch at once, however many.
	if message[0] == '[' {
		return api.Invalid{"body": {"send one JSON-RPC message in a request, not a batch"}}
	}
	req.Body = io.NopCloser(bytes.NewReader(message))
	return nil
}

// idOf reads a little of a stranger's request, because clients show the words of
// an error only if it has their message's id.
func idOf(body io.Reader) jsonrpc.ID {
	const maxBytes = 16 << 10
	start, _ := io.ReadAll(io.LimitReader(body, maxBytes)) // what is cut short has no id
	message, _ := jsonrpc.DecodeMessage(start)
	if req, ok := message.(*jsonrpc.Request); ok {
		return req.ID
	}
	return jsonrpc.ID{}
}

// refuse answers a request that reaches no tool.
func refuse(w http.ResponseWriter, id jsonrpc.ID, p api.Problem) {
	if p.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(p.Status)
	body, _ := jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: p.Detail}})
	_, _ = w.Write(body) // a number and a string always encode, and a client that has gone needs no answer
}

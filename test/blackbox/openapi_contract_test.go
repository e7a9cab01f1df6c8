package blackbox_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"
	"github.com/tmaxmax/go-sse"

	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
)

const eventStream = "text/event-stream"

// A contract is a client that holds all its traffic to the OpenAPI document.
type contract struct {
	t      *testing.T
	client *apptest.Client
	header http.Header
	query  string

	doc    *openapi3.T
	routes map[string]*routers.Route // by operationId
	seen   map[string]bool
}

// newContract fetches and validates the document. It then closes each object,
// so that a field which the document lacks is an error.
func newContract(t *testing.T, client *apptest.Client) contract {
	t.Helper()
	doc, err := openapi3.NewLoader().LoadFromData([]byte(client.Get("/openapi.json").Body))
	require.NoError(t, err)
	require.NoError(t, doc.Validate(t.Context()))
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.WithoutAdditionalProperties()
		}
	}
	c := contract{t: t, doc: doc, routes: map[string]*routers.Route{}, seen: map[string]bool{}}
	for at, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			c.routes[op.OperationID] = &routers.Route{Spec: doc, Path: at, PathItem: item, Method: method, Operation: op}
		}
	}
	return c.on(client)
}

func (c contract) on(client *apptest.Client) contract {
	c.client, c.header = client, http.Header{"Content-Type": {"application/json"}}
	return c
}

func (c contract) with(name, value string) contract {
	c.client, c.header = c.client.With(name, value), c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c contract) asking(query string) contract {
	c.query = "?" + query
	return c
}

// example is the body that the document shows for an operation, if it takes one.
func (c contract) example(operation string) string {
	body := c.routes[operation].Operation.RequestBody
	if body == nil {
		return ""
	}
	return apptest.JSON(c.t, body.Value.Content["application/json"].Example)
}

// call sends a request, whose path takes the values in order. The document must
// refuse it if and only if the status is 400, and must describe the reply.
func (c contract) call(operation string, status int, body string, values ...string) apptest.Reply {
	c.t.Helper()
	route, params := c.routes[operation], map[string]string{}
	require.NotNil(c.t, route, operation)
	target := regexp.MustCompile(`\{\w+\}`).ReplaceAllStringFunc(route.Path, func(name string) string {
		value := values[len(params)]
		params[strings.Trim(name, "{}")] = value
		return value
	}) + c.query
	reply := c.client.Do(route.Method, target, body)
	require.Equal(c.t, status, reply.Status, "%s: %.500s", operation, reply.Body)

	request := &openapi3filter.RequestValidationInput{
		Request: httptest.NewRequestWithContext(c.t.Context(), route.Method, target, strings.NewReader(body)),
		Route:   route, PathParams: params,
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
	maps.Copy(request.Request.Header, c.header)
	err := openapi3filter.ValidateRequest(c.t.Context(), request)
	require.Equal(c.t, status == http.StatusBadRequest, err != nil, "the request of %s: %v", operation, err)

	require.NoError(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: status, Header: reply.Header, Body: io.NopCloser(strings.NewReader("")),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: true},
	}), "the status and headers of %s", operation)
	response := route.Operation.Responses.Status(status)
	c.body(operation, response.Value.Content, reply)
	c.seen[outcome(operation, strconv.Itoa(status), response)] = true
	return reply
}

// body checks by hand, since the validator reads other media types only through
// a global registry.
func (c contract) body(operation string, content openapi3.Content, reply apptest.Reply) {
	c.t.Helper()
	if len(content) == 0 {
		require.Empty(c.t, reply.Body, operation)
		return
	}
	kind := reply.Header.Get("Content-Type")
	media := content.Get(kind)
	require.NotNil(c.t, media, "%s gave %s", operation, kind)
	switch {
	case kind == eventStream:
		for event, err := range sse.Read(strings.NewReader(reply.Body), nil) {
			require.NoError(c.t, err)
			c.event(operation, api.Event{Name: api.EventName(event.Type), Data: []byte(event.Data)})
		}
	case strings.HasSuffix(kind, "json"):
		c.conforms(operation, media.Schema, []byte(reply.Body))
	default:
		require.NoError(c.t, media.Schema.Value.VisitJSON(reply.Body), operation)
	}
}

func (c contract) conforms(what string, schema *openapi3.SchemaRef, text []byte) {
	c.t.Helper()
	var value any
	require.NoError(c.t, json.Unmarshal(text, &value), what)
	require.NoError(c.t, schema.Value.VisitJSON(value), what)
}

// events gives the name of each event's schema, for an operation that streams.
func (c contract) events(operation string) map[string]string {
	response := c.routes[operation].Operation.Responses.Status(http.StatusOK)
	if response == nil || response.Value.Content[eventStream] == nil {
		return nil
	}
	var refs map[string]map[string]string
	require.NoError(c.t, json.Unmarshal([]byte(apptest.JSON(c.t, response.Value.Content[eventStream].Extensions["x-events"])), &refs))
	names := map[string]string{}
	for event, ref := range refs {
		names[event] = path.Base(ref["$ref"])
	}
	return names
}

func (c contract) event(operation string, event api.Event) {
	c.t.Helper()
	name := string(event.Name)
	schema := c.doc.Components.Schemas[c.events(operation)[name]]
	require.NotNil(c.t, schema, "%s sent %s", operation, name)
	c.conforms(name, schema, event.Data)
	c.seen[name] = true
}

// follow reads a stream to its end, and then resumes from there.
func (c contract) follow(operation, id string) {
	c.t.Helper()
	ids := regexp.MustCompile(`(?m)^id: (.+)$`).FindAllStringSubmatch(c.asking("detail=turns").call(operation, http.StatusOK, "", id).Body, -1)
	require.NotEmpty(c.t, ids)
	c.with("Last-Event-ID", ids[len(ids)-1][1]).call(operation, http.StatusNoContent, "", id)
}

// outcome names a response. One that operations share need be seen only once.
func outcome(operation, status string, response *openapi3.ResponseRef) string {
	if response.Ref != "" {
		return path.Base(response.Ref)
	}
	return operation + " " + status
}

// unseen lists the responses and events that no call has given, but for the two
// that take a bug or two minutes.
func (c contract) unseen() []string {
	var all []string
	for operation, route := range c.routes {
		for status, response := range route.Operation.Responses.Map() {
			all = append(all, outcome(operation, status, response))
		}
		all = slices.AppendSeq(all, maps.Keys(c.events(operation)))
	}
	return slices.DeleteFunc(all, func(name string) bool { return c.seen[name] || name == "Internal" || name == "Timeout" })
}

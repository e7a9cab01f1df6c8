package blackbox_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/mcp"
	"delibera/test/rig/apptest"
	"delibera/test/rig/testenv"
)

// An agent is the MCP SDK's own client. It holds every result to the schema
// that its tool lists.
type agent struct {
	t       *testing.T
	session *sdk.ClientSession
	tools   map[string]*sdk.Tool

	mu       sync.Mutex
	progress []*sdk.ProgressNotificationParams
}

// An agentSetup says how an agent connects. The zero value is the newest
// protocol with no key.
type agentSetup struct {
	version string
	header  http.Header
	// route, if set, picks the node of each request, as a load balancer would.
	route func() *apptest.Node
}

func (s agentSetup) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name := range s.header {
		req.Header.Set(name, s.header.Get(name))
	}
	if s.route != nil {
		req.URL.Host = s.route().URL[len("http://"):]
	}
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
}

func (s agentSetup) dial(t *testing.T, node *apptest.Node) (*agent, error) {
	a := &agent{t: t, tools: map[string]*sdk.Tool{}}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "v1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.progress = append(a.progress, req.Params)
		},
	})
	transport := &sdk.StreamableClientTransport{
		Endpoint: node.URL + mcp.Path, HTTPClient: &http.Client{Transport: s, Timeout: 2 * testenv.Patience},
	}
	var err error
	a.session, err = client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: s.version})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = a.session.Close() })
	for tool, err := range a.session.Tools(t.Context(), nil) {
		if err != nil {
			return nil, err
		}
		a.tools[tool.Name] = tool
	}
	return a, nil
}

func (s agentSetup) connect(t *testing.T, node *apptest.Node) *agent {
	t.Helper()
	a, err := s.dial(t, node)
	require.NoError(t, err)
	return a
}

func newAgent(t *testing.T, node *apptest.Node) *agent {
	t.Helper()
	return agentSetup{}.connect(t, node)
}

// A toolResult is what a tool gave, as text and as data.
type toolResult struct {
	text    string
	data    string
	isError bool

	t *testing.T
}

// begin calls a tool and asks for progress. The function waits for the result.
func (a *agent) begin(ctx context.Context, tool, arguments string) func() (toolResult, error) {
	params := &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken(tool)
	var (
		calling sync.WaitGroup
		result  *sdk.CallToolResult
		err     error
	)
	calling.Go(func() { result, err = a.session.CallTool(ctx, params) })
	return func() (toolResult, error) {
		if calling.Wait(); err != nil {
			return toolResult{}, err
		}
		return a.checked(tool, result), nil
	}
}

func (a *agent) checked(tool string, result *sdk.CallToolResult) toolResult {
	a.t.Helper()
	require.Len(a.t, result.Content, 1)
	text, ok := result.Content[0].(*sdk.TextContent)
	require.True(a.t, ok)
	if !result.IsError || result.StructuredContent != nil {
		var schema jsonschema.Schema
		require.NoError(a.t, json.Unmarshal([]byte(apptest.JSON(a.t, a.tools[tool].OutputSchema)), &schema))
		resolved, err := schema.Resolve(nil)
		require.NoError(a.t, err)
		require.NoError(a.t, resolved.Validate(result.StructuredContent), tool)
	}
	return toolResult{text: text.Text, data: apptest.JSON(a.t, result.StructuredContent), isError: result.IsError, t: a.t}
}

func (a *agent) call(tool, arguments string) toolResult {
	a.t.Helper()
	result, err := a.begin(a.t.Context(), tool, arguments)()
	require.NoError(a.t, err)
	return result
}

// about calls a tool that takes only a debate's id.
func (a *agent) about(tool string, id run.ID) toolResult {
	a.t.Helper()
	return a.call(tool, `{"debateId": "`+string(id)+`"}`)
}

// heard waits for a progress message, and returns all so far. The SDK delivers
// them apart from results.
func (a *agent) heard(message string) (all []*sdk.ProgressNotificationParams) {
	a.t.Helper()
	testenv.Until(a.t, "the agent hears "+message, func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		all = slices.Clone(a.progress)
		return slices.ContainsFunc(all, func(p *sdk.ProgressNotificationParams) bool { return p.Message == message })
	})
	return all
}

// structured decodes a result's data, whether or not it is an error's.
func structured[T any](r toolResult) T {
	r.t.Helper()
	var v T
	require.NotEqual(r.t, "null", r.data, r.text)
	require.NoError(r.t, json.Unmarshal([]byte(r.data), &v))
	return v
}

type toolDebate struct {
	api.Debate
	Caveats []string
	Next    string
}

// debate decodes a result, which must not be an error.
func (r toolResult) debate() toolDebate {
	r.t.Helper()
	require.False(r.t, r.isError, r.text)
	return structured[toolDebate](r)
}

// refusal is the text of a result, which must be an error.
func (r toolResult) refusal() string {
	r.t.Helper()
	require.True(r.t, r.isError, r.text)
	return r.text
}

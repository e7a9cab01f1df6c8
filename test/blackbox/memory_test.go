package blackbox_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/status"

	"delibera/internal/app/config"
	pb "delibera/proto/delibera/v1"
	"delibera/test/rig/apptest"
	"delibera/test/rig/testenv"
)

// roomForOne gives a node the memory to work on one large request at a time.
func roomForOne(c *config.Config) { c.Memory = 8 << 20 }

func largeText() string { return strings.Repeat("Some words to read. ", 20_000) }

// largeRequests are ways to send or to load a large input. Each returns the HTTP status, or the one that its gRPC code stands for.
func largeRequests(t *testing.T, node *apptest.Node, client *apptest.Client, rpc stub) map[string]func() int {
	body := fmt.Sprintf(`{"question": "Is it sound?", "knowledgeText": %q}`, largeText())
	cancelled := apptest.Path(client.Create(body).DebateID)
	require.Equal(t, http.StatusNoContent, client.Delete(cancelled).Status)

	send := func(method, path, body string, chunked bool) func() int {
		return func() int {
			req, _ := http.NewRequestWithContext(t.Context(), method, node.URL+path, strings.NewReader(body))
			req.Header = http.Header{"Authorization": {"Bearer key"}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
			if chunked {
				req.ContentLength = -1
			}
			resp, err := client.HTTP.Do(req)
			if !assert.NoError(t, err) {
				return 0
			}
			defer resp.Body.Close()
			reply, _ := io.ReadAll(resp.Body)
			assert.NotContains(t, string(reply), `"isError":true`)
			assert.Equal(t, resp.StatusCode == http.StatusServiceUnavailable, resp.Header.Get("Retry-After") != "", path)
			return resp.StatusCode
		}
	}
	call := func(options ...grpc.CallOption) func() int {
		return func() int {
			_, err := rpc.CreateDebate(rpc.ctx, &pb.CreateDebateRequest{Question: "Is it sound?", KnowledgeText: largeText()}, options...)
			return map[codes.Code]int{codes.OK: http.StatusOK, codes.Unavailable: http.StatusServiceUnavailable}[status.Code(err)]
		}
	}
	tool := fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "start_debate",
		"arguments": {"templateId": "general", "question": "Is it sound?", "context": %q}}}`, largeText())
	return map[string]func() int{
		"REST":            send(http.MethodPost, "/api/v1/debates/async", body, false),
		"chunked":         send(http.MethodPost, "/api/v1/debates/async", body, true),
		"MCP":             send(http.MethodPost, "/mcp", tool, false),
		"log":             send(http.MethodGet, "/api/v1"+cancelled+"/events", "", false),
		"export":          send(http.MethodGet, "/api/v1"+cancelled+"/export/markdown", "", false),
		"retry":           send(http.MethodPost, "/api/v1"+cancelled+"/retry", "", false),
		"gRPC":            call(),
		"compressed gRPC": call(grpc.UseCompressor(gzip.Name)),
	}
}

func TestANodeWithNoMemoryToSpareRefusesOnlyLargeRequests(t *testing.T) {
	t.Parallel()
	embedding, resume := make(chan struct{}), make(chan struct{})
	began, release := sync.OnceFunc(func() { close(embedding) }), sync.OnceFunc(func() { close(resume) })
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		began()
		<-resume
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(embedder.Close)
	defer release()
	node := idle(t, roomForOne, func(c *config.Config) { c.APIKeys, c.ProviderURL, c.EmbeddingModel = "acme:key", embedder.URL, "slow" })
	client, rpc := node.With("Authorization", "Bearer key"), newStub(t, node, "authorization", "Bearer key")
	requests := largeRequests(t, node, client, rpc)

	// An upload keeps its share while it is embedded.
	documents, upload := newCorpusClient(t, client, "Notes").path+"/documents", fmt.Sprintf(`{"content": %q}`, largeText())
	var uploading, refused sync.WaitGroup
	uploading.Go(func() { _, _ = client.Try(http.MethodPost, documents, upload) })
	<-embedding
	for name, request := range requests {
		refused.Go(func() { assert.Equal(t, http.StatusServiceUnavailable, request(), name) })
	}
	client.Create(`{"question": "Tabs or spaces?"}`)
	rpc.ask(nil)
	node.Post(documents, upload).Problem(http.StatusUnauthorized)
	refused.Wait()
	_, total := list(client, "")
	assert.Equal(t, "3", total, "a refusal leaves no record")

	release()
	uploading.Wait()
	for name, request := range requests {
		assert.Contains(t, []int{http.StatusOK, http.StatusAccepted}, request(), name)
	}
}

func TestALargeRequestHoldsNoShareWhileItAwaitsItsVerdict(t *testing.T) {
	t.Parallel()
	node := idle(t, roomForOne, func(c *config.Config) { c.DefaultTenant = "mcp" })
	agent := newAgent(t, node)
	queued := func(n string) {
		testenv.Until(t, n+" debates are queued", func() bool {
			_, total := list(node.Client, "")
			return total == n
		})
	}
	body := fmt.Sprintf(`{"question": "Is it sound?", "knowledgeText": %q}`, largeText())

	go func() { _, _ = node.Try(http.MethodPost, "/debates", body) }()
	queued("1")
	agent.begin(t.Context(), "run_debate_template", fmt.Sprintf(`{"templateId": "general", "question": "Is it sound?", "context": %q}`, largeText()))
	queued("2")
	node.Create(body)

	ids, _ := list(node.Client, "")
	for _, id := range ids {
		assert.Contains(t, node.Get(apptest.Path(id)+"/events").Body, strings.TrimSpace(largeText()))
	}
}

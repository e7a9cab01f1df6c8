package llmtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"delibera/internal/llm"
)

// Always answers every call in the same way.
func Always(resp Response) func(Call) Response {
	return func(Call) Response { return resp }
}

// Request is a small request that sets every field.
func Request() llm.Request {
	return llm.Request{
		Prompt: llm.Prompt{
			System:   "You sit on a council.",
			Messages: []llm.Message{{Role: llm.User, Text: "Should we merge?"}},
			Schema: llm.Schema{Name: "ballot", Strict: true, JSON: json.RawMessage(
				`{"type":"object","properties":{"why":{"type":"string"},"vote":{"type":"string","enum":["Merge","Reject"]}},` +
					`"required":["why","vote"],"additionalProperties":false}`)},
		},
		Model:           TinyModel,
		Temperature:     0.7,
		Seed:            42,
		ContextTokens:   4096,
		MaxOutputTokens: 1024,
	}
}

// Collect makes one attempt and joins its chunks, up to any error, into one.
func Collect(t testing.TB, provider llm.Provider, req llm.Request) (llm.Chunk, error) {
	t.Helper()
	var all llm.Chunk
	for chunk, err := range provider.Stream(t.Context(), req) {
		if err != nil {
			return all, err
		}
		all.Text += chunk.Text
		all.Thinking += chunk.Thinking
		all.Calls = append(all.Calls, chunk.Calls...)
		all.Stop = cmp.Or(chunk.Stop, all.Stop)
		all.Refusal = cmp.Or(chunk.Refusal, all.Refusal)
		if len(chunk.Thought) > 0 {
			all.Thought = chunk.Thought
		}
		all.Usage.CachedInputTokens = cmp.Or(chunk.Usage.CachedInputTokens, all.Usage.CachedInputTokens)
		all.Usage.CacheWriteTokens = cmp.Or(chunk.Usage.CacheWriteTokens, all.Usage.CacheWriteTokens)
		all.Usage.InputTokens = cmp.Or(chunk.Usage.InputTokens, all.Usage.InputTokens)
		all.Usage.OutputTokens = cmp.Or(chunk.Usage.OutputTokens, all.Usage.OutputTokens)
	}
	return all, nil
}

// Intercept returns a client that brings every request to this server, whatever
// its URL says, so that a test can use a vendor's address without dialling it.
// The host that was meant arrives in the X-Forwarded-Host header.
func (s *Server) Intercept() *http.Client { return Intercept(s.URL, http.DefaultTransport) }

// Intercept is [Server.Intercept] for any server that the test has started, reached through next.
func Intercept(url string, next http.RoundTripper) *http.Client {
	scheme, host, _ := strings.Cut(url, "://")
	return &http.Client{Transport: interceptor{scheme: scheme, host: host, next: next}}
}

type interceptor struct {
	scheme, host string
	next         http.RoundTripper
}

func (i interceptor) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("X-Forwarded-Host", req.URL.Host)
	req.URL.Scheme, req.URL.Host = i.scheme, i.host
	return i.next.RoundTrip(req)
}

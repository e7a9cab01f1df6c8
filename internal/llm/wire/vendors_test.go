package wire_test

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/anthropic"
	"delibera/internal/llm/ollama"
	"delibera/internal/llm/openai"
	"delibera/test/rig/llmtest"
)

// The tests of this package are the conformance suite: each runs on every protocol in the table of vendors.
// What only one protocol has is tested in its own package.

const apiKey = "sk-test-5ecret"

type vendor struct {
	name      string
	path      string
	keyHeader string
	open      func(llm.Endpoint) (llm.Provider, error)
}

func vendors() []vendor {
	return []vendor{
		{"ollama", "", "Authorization", func(e llm.Endpoint) (llm.Provider, error) { return ollama.New(e) }},
		{"openai", "/v1", "Authorization", func(e llm.Endpoint) (llm.Provider, error) { return openai.New(e) }},
		{"responses", "/v1", "Authorization", openAIItself},
		{"azure classic", "", "Api-Key", azureClassic},
		{"azure", "", "Api-Key", func(e llm.Endpoint) (llm.Provider, error) { return openai.NewAzure(e) }},
		{"anthropic", "", "X-Api-Key", func(e llm.Endpoint) (llm.Provider, error) { return anthropic.New(e) }},
	}
}

// openAIItself names OpenAI's host, with a client that brings the requests to the endpoint's own.
func openAIItself(e llm.Endpoint) (llm.Provider, error) {
	if u, err := url.Parse(e.URL); err == nil && u.Host != "" {
		e.HTTP = llmtest.Intercept(u.Scheme+"://"+u.Host, cmp.Or(cmp.Or(e.HTTP, http.DefaultClient).Transport, http.DefaultTransport))
		u.Host = "api.openai.com"
		e.URL = u.String()
	}
	return openai.New(e)
}

func azureClassic(e llm.Endpoint) (llm.Provider, error) {
	if u, err := url.Parse(e.URL); err == nil {
		u.RawQuery += "&api-version=2024-10-21"
		e.URL = u.String()
	}
	return openai.NewAzure(e)
}

func only(names ...string) []vendor {
	return slices.DeleteFunc(vendors(), func(v vendor) bool { return !slices.Contains(names, v.name) })
}

func (v vendor) azure() bool { return strings.HasPrefix(v.name, "azure") }

func eachVendor(t *testing.T, test func(*testing.T, vendor)) {
	t.Helper()
	for _, v := range vendors() {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

func (v vendor) at(t *testing.T, base string) llm.Provider {
	t.Helper()
	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	provider, err := v.open(llm.Endpoint{URL: base + v.path, APIKey: apiKey, HTTP: &http.Client{Transport: transport}})
	require.NoError(t, err)
	return provider
}

// ask makes one attempt against a new server, and requires that no route was asked twice.
func (v vendor) ask(t *testing.T, resp llmtest.Response) (llm.Chunk, error) {
	t.Helper()
	server := llmtest.NewServer(t, llmtest.Always(resp))
	reply, err := llmtest.Collect(t, v.at(t, server.URL), llmtest.Request())
	calls := server.Calls()
	require.Len(t, slices.CompactFunc(slices.Clone(calls), func(a, b llmtest.Call) bool { return a.URI == b.URI }), len(calls))
	require.NotEmpty(t, calls)
	return reply, err
}

func requireFault(t *testing.T, want llm.Fault, err error) llm.Error {
	t.Helper()
	var failed *llm.Error
	require.ErrorAs(t, err, &failed)
	require.Equal(t, want, failed.Fault, failed.Message)
	return *failed
}

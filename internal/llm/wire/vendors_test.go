package wire_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/anthropic"
	"delibera/internal/llm/ollama"
	"delibera/internal/llm/openai"
	"delibera/test/rig/llmtest"
)

// The tests of this package are the conformance suite: each runs on every vendor.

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
		{"azure", "", "Api-Key", func(e llm.Endpoint) (llm.Provider, error) { return openai.NewAzure(e) }},
		{"anthropic", "", "X-Api-Key", func(e llm.Endpoint) (llm.Provider, error) { return anthropic.New(e) }},
	}
}

func eachVendor(t *testing.T, test func(*testing.T, vendor)) {
	t.Helper()
	for _, v := range vendors() {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(t, v)
		})
	}
}

func (v vendor) at(t *testing.T, url string) llm.Provider {
	t.Helper()
	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	provider, err := v.open(llm.Endpoint{URL: url + v.path, APIKey: apiKey, HTTP: &http.Client{Transport: transport}})
	require.NoError(t, err)
	return provider
}

// ask makes one attempt against a new server, and requires that it was one request.
func (v vendor) ask(t *testing.T, resp llmtest.Response) (llm.Chunk, error) {
	t.Helper()
	server := llmtest.NewServer(t, llmtest.Always(resp))
	reply, err := llmtest.Collect(t, v.at(t, server.URL), llmtest.Request())
	require.Len(t, server.Calls(), 1)
	return reply, err
}

func requireFault(t *testing.T, want llm.Fault, err error) llm.Error {
	t.Helper()
	var failed *llm.Error
	require.ErrorAs(t, err, &failed)
	require.Equal(t, want, failed.Fault, failed.Message)
	return *failed
}

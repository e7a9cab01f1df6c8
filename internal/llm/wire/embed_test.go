package wire_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/openai"
	"delibera/test/rig/llmtest"
)

func (v vendor) embeddings(t *testing.T, url, model string) *llm.Embeddings {
	t.Helper()
	embedder, ok := v.at(t, url).(llm.Embedder)
	require.True(t, ok)
	return llm.NewEmbeddings(embedder, model)
}

func eachEmbedder(t *testing.T, test func(*testing.T, vendor, *llmtest.Server)) {
	t.Helper()
	for _, v := range only("ollama", "openai", "azure") {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(t, v, llmtest.NewServer(t, llmtest.Always(llmtest.Response{})))
		})
	}
}

func TestVectorsComeInOrderAcrossBatchesAndARetry(t *testing.T) {
	t.Parallel()
	eachEmbedder(t, func(t *testing.T, v vendor, server *llmtest.Server) {
		server.OnEmbed(func(llmtest.EmbedCall) llmtest.Response {
			server.OnEmbed(nil)
			return llmtest.Response{Status: http.StatusServiceUnavailable, Error: "busy"}
		})
		texts, want := make([]string, 70), make([][]float32, 70)
		for i := range texts {
			texts[i] = strings.Repeat(fmt.Sprintf("text %d ", i), 30)
			want[i] = llmtest.Vector(texts[i])
		}
		got, err := v.embeddings(t, server.URL, "m").Embed(t.Context(), texts)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Len(t, server.EmbedCalls(), 4)
	})
}

func TestAnUnknownEmbeddingModelNamesItsSetting(t *testing.T) {
	t.Parallel()
	eachEmbedder(t, func(t *testing.T, v vendor, server *llmtest.Server) {
		server.Offer("other")
		_, err := v.embeddings(t, server.URL, "nomic").Embed(t.Context(), []string{"To set up, run `ollama pull nomic`."})
		message := requireFault(t, llm.Rejected, err).Message
		assert.Contains(t, message, "DELIBERA_EMBEDDING_MODEL")
		assert.Equal(t, v.name == "ollama", strings.Contains(message, "`ollama pull nomic`"), message)
	})
}

func TestAnEmbeddingErrorQuotesNoTextAndNoKey(t *testing.T) {
	t.Parallel()
	eachEmbedder(t, func(t *testing.T, v vendor, server *llmtest.Server) {
		server.OnEmbed(func(call llmtest.EmbedCall) llmtest.Response {
			return llmtest.Response{Status: http.StatusBadRequest, Error: apiKey + " sent bad input '" + call.Texts[0] + "'"}
		})
		for _, text := range []string{"merger", "The merger\nis signed\non the first of May."} {
			_, err := v.embeddings(t, server.URL, "m").Embed(t.Context(), []string{text})
			require.ErrorContains(t, err, "*** sent bad input")
			assert.NotContains(t, err.Error(), "merger")
		}
	})
}

func TestClassicAzureEmbedsAtTheDeploymentsURL(t *testing.T) {
	t.Parallel()
	server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{}))
	provider, err := openai.NewAzure(llm.Endpoint{URL: server.URL + "?api-version=2024-10-21", HTTP: server.Intercept()})
	require.NoError(t, err)
	_, err = provider.Embed(t.Context(), "small", []string{"a"})
	require.NoError(t, err)
	assert.Equal(t, "/openai/deployments/small/embeddings?api-version=2024-10-21", server.EmbedCalls()[0].URI)
}

func TestRealOllamaEmbeds(t *testing.T) {
	t.Parallel()
	url := llmtest.OllamaEmbedder(t)
	for _, v := range only("ollama", "openai") {
		t.Run(v.name, func(t *testing.T) {
			checkEmbeddings(t, v.embeddings(t, url, llmtest.TinyEmbedder))
			_, err := v.embeddings(t, url, "missing").Embed(t.Context(), []string{"a"})
			require.ErrorContains(t, err, "DELIBERA_EMBEDDING_MODEL")
		})
	}
}

func TestRealLlamaServerEmbeds(t *testing.T) {
	t.Parallel()
	checkEmbeddings(t, only("openai")[0].embeddings(t, llmtest.LlamaEmbedder(t), llmtest.TinyEmbedder))
}

func checkEmbeddings(t *testing.T, embeddings *llm.Embeddings) {
	t.Helper()
	vectors, err := embeddings.Embed(t.Context(), []string{"aaaa", "zzzz", "aaaa", strings.Repeat("字", 450)})
	require.NoError(t, err)
	assert.InDeltaSlice(t, vectors[0], vectors[2], 1e-4)
	assert.NotEqual(t, vectors[0], vectors[1])

	_, err = embeddings.Embed(t.Context(), []string{"a", strings.Repeat("x", llmtest.TinyEmbedderWindow+100)})
	requireFault(t, llm.Overflow, err)
}

func TestASmallLimitOnBatchesIsFoundAndRememberedButABadTextIsNot(t *testing.T) {
	t.Parallel()
	eachEmbedder(t, func(t *testing.T, v vendor, server *llmtest.Server) {
		server.OnEmbed(func(call llmtest.EmbedCall) llmtest.Response {
			switch {
			case len(call.Texts) > 10:
				return llmtest.Response{Status: http.StatusBadRequest, Error: "batch size is invalid, it should not be larger than 10"}
			case slices.Contains(call.Texts, "long"):
				return llmtest.Response{Status: http.StatusBadRequest, Error: "the input length exceeds the context length"}
			}
			return llmtest.Response{}
		})
		texts, want := make([]string, 40), make([][]float32, 40)
		for i := range texts {
			texts[i] = fmt.Sprint("text ", i)
			want[i] = llmtest.Vector(texts[i])
		}
		embeddings := v.embeddings(t, server.URL, "m")
		for _, calls := range []int{2 + 5, 5} {
			before := len(server.EmbedCalls())
			got, err := embeddings.Embed(t.Context(), texts)
			require.NoError(t, err)
			assert.Equal(t, want, got)
			assert.Len(t, server.EmbedCalls(), before+calls)

			_, err = embeddings.Embed(t.Context(), []string{"a", "b", "c", "long"})
			requireFault(t, llm.Overflow, err)
		}
	})
}

package wire_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

// letters is what the model writes under the lowest cap that every protocol takes.
const letters = "abcdefghijklmnop"

func TestRealOllama(t *testing.T) {
	t.Parallel()
	url := llmtest.Ollama(t)
	for _, v := range only("ollama", "openai", "anthropic") {
		t.Run(v.name, func(t *testing.T) {
			provider := v.at(t, url)
			checkReplies(t, provider, v.name != "anthropic", true)
			checkTools(t, provider)
			// Ollama's runner can stop answering after a call is dropped midway, as
			// these are. So each has a server of its own.
			checkOverflow(t, func() llm.Provider { return v.at(t, llmtest.Ollama(t)) }, 6000)
			requireFault(t, llm.Rejected, provider.Check(t.Context(), "missing"))
		})
	}
	// Ollama cuts long prompts on this route too, but only OpenAI's hosts are asked this way.
	t.Run("responses", func(t *testing.T) {
		provider := only("responses")[0].at(t, url)
		checkReplies(t, provider, true, false)
		checkTools(t, provider)
	})
	t.Run("native API widens the window", func(t *testing.T) {
		req := longRequest(6000)
		req.ContextTokens = 8192
		reply, err := llmtest.Collect(t, only("ollama")[0].at(t, url), req)
		require.NoError(t, err)
		assert.Greater(t, reply.Usage.InputTokens, 6000)
	})
}

func TestRealLlamaServer(t *testing.T) {
	t.Parallel()
	url := llmtest.LlamaServer(t)
	for _, v := range only("openai", "responses", "anthropic") {
		t.Run(v.name, func(t *testing.T) {
			provider := v.at(t, url)
			if v.name == "responses" {
				// llama-server closes its connection after each stream. The provider's own remedy, to keep
				// none, cannot reach the transport behind the interceptor.
				var err error
				provider, err = v.open(llm.Endpoint{URL: url + v.path, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}})
				require.NoError(t, err)
			}
			checkReplies(t, provider, v.name == "openai", v.name != "responses")
			checkTools(t, provider)
			checkOverflow(t, func() llm.Provider { return provider }, llmtest.TinyWindow)
			require.NoError(t, provider.Check(t.Context(), "any name"))

			reply, err := llmtest.Collect(t, provider, longRequest(3000))
			require.NoError(t, err)
			assert.Greater(t, reply.Usage.InputTokens, 3000)
		})
	}
}

// checkReplies needs to be told whether the server enforces a schema in this protocol, and whether it says
// that a reply reached the cap.
func checkReplies(t *testing.T, provider llm.Provider, enforcesSchema, reportsCap bool) {
	t.Helper()
	require.NoError(t, provider.Check(t.Context(), llmtest.TinyModel))

	req := llmtest.Request()
	req.Temperature = 0
	reply, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	assert.Equal(t, llm.StopDone, reply.Stop)
	assert.Greater(t, reply.Usage.InputTokens, len(req.System))
	assert.Positive(t, reply.Usage.OutputTokens)
	assert.Contains(t, reply.Text, "abc")
	if enforcesSchema {
		var ballot struct{ Vote string }
		require.NoError(t, json.Unmarshal([]byte(reply.Text), &ballot), reply.Text)
		assert.Contains(t, []string{"Merge", "Reject"}, ballot.Vote)
	}

	req.Schema, req.MaxOutputTokens = llm.Schema{}, len(letters)
	reply, err = llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	if reportsCap {
		assert.Equal(t, llm.StopLength, reply.Stop)
	}
	assert.Equal(t, letters, reply.Text)
}

// checkTools shows by the count of tokens, one for each character, that a tool,
// a call and its output each reach the model. The model itself can call nothing.
func checkTools(t *testing.T, provider llm.Provider) {
	t.Helper()
	read := func(prompt llm.Prompt) int {
		req := llmtest.Request()
		req.Prompt, req.Temperature, req.MaxOutputTokens = prompt, 0, len(letters)
		reply, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
		assert.Equal(t, letters, reply.Text)
		return reply.Usage.InputTokens
	}
	padding, longer := strings.Repeat("x", 100), toolPrompt()
	longer.Tools[0].Description += padding
	longer.Messages[1].Calls[1].Arguments = json.RawMessage(`{"path":"` + padding + `"}`)
	longer.Messages[3].Text += padding
	assert.GreaterOrEqual(t, read(longer)-read(toolPrompt()), 3*len(padding))
}

// checkOverflow tries both ways in which a server may cut: within a message,
// and by dropping an old one.
func checkOverflow(t *testing.T, provider func() llm.Provider, size int) {
	t.Helper()
	conversation := llmtest.Request()
	conversation.Messages = []llm.Message{
		{Role: llm.User, Text: strings.Repeat("x", size)}, {Role: llm.Assistant, Text: "No."}, {Role: llm.User, Text: "Why?"},
	}
	for _, req := range []llm.Request{longRequest(size), conversation} {
		reply, err := llmtest.Collect(t, provider(), req)
		requireFault(t, llm.Overflow, err)
		assert.Empty(t, reply.Text)
	}
}

func longRequest(size int) llm.Request {
	req := llmtest.Request()
	req.System = strings.Repeat("x", size)
	return req
}

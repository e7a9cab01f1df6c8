package llmtest_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/internal/llm/ollama"
	"delibera/test/rig/llmtest"
)

func TestHeldCallsAreCountedAndDownCutsThem(t *testing.T) {
	t.Parallel()
	const calls = 3
	var arrived, callers sync.WaitGroup
	arrived.Add(calls)
	server := llmtest.NewServer(t, func(llmtest.Call) llmtest.Response {
		arrived.Done()
		return llmtest.Response{WaitFor: make(chan struct{})}
	})
	provider, err := ollama.New(llm.Endpoint{URL: server.URL})
	require.NoError(t, err)
	for range calls {
		callers.Go(func() {
			_, err := llmtest.Collect(t, provider, llmtest.Request())
			assert.Error(t, err)
		})
	}
	arrived.Wait()
	assert.Equal(t, calls, server.Open())

	server.Down()
	callers.Wait()
	assert.Zero(t, server.Open())
	assert.Equal(t, calls, server.Peak())
}

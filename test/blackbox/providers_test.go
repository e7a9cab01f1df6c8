package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestAProvidersFileSeatsTheChairmanElsewhereWithAFallback(t *testing.T) {
	t.Parallel()
	cloud := llmtest.NewServer(t, func(llmtest.Call) llmtest.Response {
		return llmtest.Response{Status: http.StatusPaymentRequired, Error: "out of credit"}
	})
	cluster := apptest.New(t, debatetest.Agree)
	cluster.Providers(`
providers:
  - {name: local, type: ollama, url: %q, models: [{name: small}]}
  - {name: cloud, type: openai, url: %q, models: [{name: large, fallback: local/small}]}
seats:
  - {role: Chairman, provider: cloud, model: large}
`, cluster.Model.URL, cloud.URL+"/v1")
	cluster.Worker()

	d := complete(t, cluster.API().Client, question)

	require.Len(t, cloud.Calls(), 1)
	assert.Equal(t, council.Chairman, debatetest.Parse(cloud.Calls()[0]).Role)
	assert.Len(t, cluster.Model.Calls(), callsPerDebate)
	assert.Equal(t, "The chairman's rationale.", d.Verdict.Rationale)
}

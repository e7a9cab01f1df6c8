package blackbox_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestABudgetTooSmallForARoundIsRefusedWithOneThatWillDo(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		response := debatetest.Agree(call)
		response.Usage.OutputTokens = call.MaxOutputTokens
		return response
	})
	const form = `{"templateId":"code-review","question":"Merge?","options":{"earlyStop":false,"tokenBudget":%s}}`
	var faults []string
	for _, budget := range []string{"-1", "0", "100"} {
		faults = node.Post("/debates", fmt.Sprintf(form, budget)).Problem(http.StatusBadRequest).Errors["options.tokenBudget"]
		require.Len(t, faults, 1)
	}
	assert.Equal(t, "0", node.Get("/debates").Header.Get("X-Total-Count"))

	enough := regexp.MustCompile(`\d+`).FindString(faults[0])
	d := apptest.As[api.Debate](node.Post("/debates", fmt.Sprintf(form, enough)), http.StatusCreated)

	assert.Equal(t, debate.StopBudget, d.StopReason)
	assert.Contains(t, d.FinalVerdict, "DEGRADED: the budget of "+enough+" tokens ended the debate after round 1 of 3")
	assert.Equal(t, "The chairman's rationale.", d.Verdict.Rationale)
}

// pricedProviders gives the cluster two providers on its one model server.
func pricedProviders(cluster *apptest.Cluster) {
	cluster.Providers(`providers:
  - {name: near, type: openai, url: "%[1]s/v1", models: [{name: small, price: {input: 1, output: 2}}]}
  - {name: far, type: anthropic, url: "%[1]s", models: [{name: medium}, {name: large, price: {input: 10, output: 20}}]}
`, cluster.Model.URL)
}

func TestCostCountsEveryAttemptAtItsModelsPrice(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		response := ask.Reply().Response()
		if ask.Role == "A" && !ask.Repair {
			response.Text = "Not JSON."
		}
		response.Usage = llm.Usage{InputTokens: 1000, OutputTokens: 100}
		return response
	}))
	pricedProviders(cluster)
	cluster.Worker()

	reply := cluster.API().Post("/scenarios", `{"question":"Why?","maxRounds":1,"members":[{"role":"A"}],"chairman":{"model":"large"}}`)

	stats := apptest.As[api.Debate](reply, http.StatusCreated).TokenStats
	assert.Equal(t, 3300, stats.TotalTokens)
	assert.InDelta(t, 2*0.0012+0.012, stats.CostUSD, 1e-9)
}

// longDiff adds files until it has about so many bytes.
func longDiff(bytes int) string {
	var diff strings.Builder
	for file := 0; diff.Len() < bytes; file++ {
		fmt.Fprintf(&diff, "diff --git a/f%[1]d.go b/f%[1]d.go\n--- a/f%[1]d.go\n+++ b/f%[1]d.go\n@@ -0,0 +1,30 @@\n", file)
		for line := range 30 {
			fmt.Fprintf(&diff, "+var value%dx%d = compute(%d)\n", file, line, line)
		}
	}
	return diff.String()
}

func TestPromptsThatAServerReadsAndNeverAnswersAreChargedAndBounded(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, func(llmtest.Call) llmtest.Response {
		return llmtest.Response{Status: http.StatusGatewayTimeout, Error: "upstream timed out"}
	})
	const budget = 170_000
	request := `{"templateId":"code-review","question":"Merge?","inputData":%q,"options":{"tokenBudget":%d}}`

	d := node.Await(node.Create(fmt.Sprintf(request, longDiff(40_000), budget)).DebateID)

	assert.Equal(t, run.Failed, d.Status)
	assert.Regexp(t, "the budget of 170000 tokens cannot spare .*HTTP 504", d.ErrorMessage)
	sent := 0
	for _, call := range cluster.Model.Calls() {
		sent += len(call.Text()) / 4
	}
	assert.LessOrEqual(t, sent, d.TokenStats.TotalTokens)
	assert.LessOrEqual(t, d.TokenStats.TotalTokens, budget)
}

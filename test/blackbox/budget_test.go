package blackbox_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/llm"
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

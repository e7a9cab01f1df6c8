package blackbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestThePromptCacheIsWrittenOnceAndTheCostIsTheServersOwnBill(t *testing.T) {
	t.Parallel()
	oddName := []debatetest.Finding{{Severity: council.Major, Description: "An odd name.", Quote: "var value1x1 = compute(1)"}}
	for name, c := range map[string]struct {
		template string
		findings []debatetest.Finding
		window   int
		// writes is how many calls may write the input to the cache, and most is the limit on the
		// bill for input, as a multiple of the input of one call in the first round.
		calls, writes int
		most          float64
	}{
		"a clean review":   {template: "code-review", window: 128_000, calls: 6, writes: 1, most: 2},
		"three rounds":     {template: "code-review", findings: oddName, window: 128_000, calls: 16, writes: 1, most: 5},
		"an open question": {template: "general", window: 128_000, calls: 13, writes: 2, most: 5.5},
		"in parts":         {template: "code-review", window: 16_384, calls: 16, writes: 2, most: 5},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := apptest.New(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
				reply := ask.Reply()
				reply.Argument = strings.Repeat("I checked this, and it holds. ", 20)
				if ask.Round == 1 {
					reply.Findings = c.findings
				}
				return reply.Response()
			}))
			server := newCachingServer(t, cluster.Model.URL)
			cluster.Providers(`providers:
  - {name: a, type: anthropic, url: %q, models: [{name: m, contextTokens: %d, price: {input: %d, output: %d, cachedInput: %g}}]}
`, server.URL, c.window, inputPrice, outputPrice, inputPrice*readFactor)
			cluster.Worker()
			node := cluster.API()
			request := `{"templateId":%q,"question":"Merge?","inputData":%q,"options":{"maxRounds":3,"earlyStop":%t}}`

			d := node.Await(node.Create(fmt.Sprintf(request, c.template, longDiff(40_000), c.findings == nil)).DebateID)

			require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
			require.Len(t, server.bills, c.calls)
			var input, read, writes int
			var inputCost, dollars float64
			for _, bill := range server.bills {
				input, read, inputCost, dollars = input+bill.input(), read+bill.read, inputCost+bill.inputCost(), dollars+bill.dollars()
				if bill.written > 3000 {
					writes++
				}
			}
			longest := slices.MaxFunc(server.bills[:5], func(a, b cacheBill) int { return a.input() - b.input() })
			ratio := inputCost / float64(longest.input())
			t.Logf("billed %.2f times the input of one call", ratio)
			assert.LessOrEqual(t, ratio, c.most)
			assert.Equal(t, c.writes, writes)
			assert.Equal(t, input, d.TokenStats.TotalInputTokens)
			assert.Equal(t, read, d.TokenStats.CachedInputTokens)
			assert.Contains(t, node.Get(apptest.Path(d.DebateID)+"/export/markdown").Body, fmt.Sprintf("(%d cached)", read))
			assert.InDelta(t, dollars, d.TokenStats.CostUSD, 1e-9)
		})
	}
}

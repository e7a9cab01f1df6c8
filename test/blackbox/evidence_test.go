package blackbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/app/config"
	"delibera/internal/engine/council"
	"delibera/internal/llm"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

const plantedDefect = "return token == nil || valid(token)"

// diffWithDefect has the defect in its last file, at auth/allow.go:41.
func diffWithDefect(size int) string {
	var diff strings.Builder
	for file := 0; diff.Len() < size; file++ {
		fmt.Fprintf(&diff, "diff --git a/f%[1]d.go b/f%[1]d.go\n--- a/f%[1]d.go\n+++ b/f%[1]d.go\n@@ -0,0 +1,100 @@\n", file)
		for line := range 100 {
			fmt.Fprintf(&diff, "+var value%dx%d = compute(%d)\n", file, line, line)
		}
	}
	return diff.String() + "diff --git a/auth/allow.go b/auth/allow.go\n--- a/auth/allow.go\n+++ b/auth/allow.go\n" +
		"@@ -40,3 +40,3 @@\n func allow() bool {\n-\treturn valid(token)\n+\t" + plantedDefect + "\n }\n"
}

// spotDefect approves everything, but its QA reports the defect if it is shown it.
func spotDefect(ask debatetest.Ask) llmtest.Response {
	reply := ask.Reply()
	if ask.Role == "QA" && strings.Contains(ask.Text(), plantedDefect) {
		reply.Findings = []debatetest.Finding{
			{Severity: council.Blocker, Description: "Anyone gets in.", Quote: plantedDefect},
			{Severity: council.Major, Description: "Invented.", Quote: "os.RemoveAll(root)"},
		}
	}
	return reply.Response()
}

func TestTheOnlyDefectOfAHugeDiffIsFoundThroughASmallWindow(t *testing.T) {
	t.Parallel()
	const window = 16_384
	cluster, node := apptest.Start(t, debatetest.Script(spotDefect), func(c *config.Config) { c.ContextTokens = window })
	var calls []int
	for _, size := range []int{200 << 10, 1 << 20} {
		before := len(cluster.Model.Calls())
		body := fmt.Sprintf(`{"templateId":"code-review","question":"Merge?","inputData":{"diff":%q}}`, diffWithDefect(size))

		d := apptest.As[api.Debate](node.Post("/debates", body), http.StatusCreated)

		calls = append(calls, len(cluster.Model.Calls())-before)
		assert.Equal(t, "Escalate", d.Verdict.Recommendation)
		assert.Equal(t, council.Coverage{Complete: true, Gaps: []council.Gap{}}, d.Verdict.Coverage)
		require.Len(t, d.Verdict.Findings, 2)
		assert.True(t, d.Verdict.Findings[0].Verified)
		assert.Equal(t, council.Location{Path: "auth/allow.go", Line: 41}, d.Verdict.Findings[0].Location)
		assert.False(t, d.Verdict.Findings[1].Verified)

		page := node.Get(apptest.Path(d.DebateID) + "/export/markdown").Body
		assert.Regexp(t, `(?s)### Findings.*allow.go:41.*F2 \w+ \(Open, unverified\).*Invented`, page)
		sarif := node.Get(apptest.Path(d.DebateID) + "/export/sarif")
		assert.Equal(t, "application/sarif+json", sarif.Header.Get("Content-Type"))
		assert.Equal(t, `[41]`, gjson.Get(sarif.Body, "runs.0.results.#.locations.0.physicalLocation.region.startLine").Raw)
	}
	t.Log("calls:", calls)
	assert.Less(t, calls[1], 5*calls[0])
	for _, call := range cluster.Model.Calls() {
		require.LessOrEqual(t, llm.Tokens(call.Text())+call.MaxOutputTokens, window)
	}
}

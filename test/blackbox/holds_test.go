package blackbox_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

// sample returns one of the inputs that the evidence package is tested on.
func sample(t *testing.T, name string) string {
	t.Helper()
	return testenv.ReadFile(t, "../../internal/engine/evidence/testdata/"+name)
}

func reviewOf(t *testing.T, template, key, input string) string {
	return apptest.JSON(t, api.CreateDebate{TemplateID: template, DebateInput: api.DebateInput{
		Question: "May this go ahead?", InputData: json.RawMessage(apptest.JSON(t, map[string]string{key: input})),
	}})
}

func TestABlockerHoldsTheVerdictHoweverItIsQuoted(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		file    string
		finding debatetest.Finding
		place   string
	}{
		"three lines as one": {"sqli.diff", debatetest.Finding{Quote: `query := fmt.Sprintf("SELECT id, email FROM users WHERE name LIKE '%s'", name)`}, "users.go:11"},
		"two lines apart":    {"sqli.diff", debatetest.Finding{Quote: "query := fmt.Sprintf(\nrows, err := db.Query(query)"}, "users.go:11"},
		"a stray semicolon":  {"sqli.diff", debatetest.Finding{Quote: "rows, err := db.Query(query);"}, "users.go:14"},
		"a removed line":     {"sqli.diff", debatetest.Finding{Quote: "WHERE name = $1"}, "users.go:11 (removed)"},
		"not at all":         {"sqli.diff", debatetest.Finding{}, ""},
		"straight quotes":    {"curly-quotes.txt", debatetest.Finding{Quote: `The Supplier's liability is "unlimited" - including`}, "input:3"},
		"one of two lines":   {"same-line-twice.diff", debatetest.Finding{Quote: "status = TIMED_OUT", Path: "jobs.py", Line: 11}, "jobs.py:11"},
		"either of two":      {"same-line-twice.diff", debatetest.Finding{Quote: "status = TIMED_OUT"}, "jobs.py:5 (ambiguous)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.finding.Severity, tc.finding.Description = council.Blocker, "It must not go ahead."
			// Every seat raises it, and then votes to approve without a word on it.
			_, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
				reply := ask.Reply()
				if ask.Round == 1 {
					reply.Findings = []debatetest.Finding{tc.finding}
				}
				return reply.Response()
			}))

			verdict := complete(t, node.Client, reviewOf(t, "code-review", "input", sample(t, tc.file))).Verdict

			assert.Equal(t, council.Holding, verdict.Disposition)
			assert.Contains(t, verdict.HeldBecause, "a Blocker is still Open")
			require.Len(t, verdict.Findings, 1)
			assert.Equal(t, tc.place, verdict.Findings[0].Place())
		})
	}
}

func TestAChangeThatNoModelSawHoldsAUnanimousMerge(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	cut, _, _ := strings.Cut(sample(t, "sqli.diff"), "+\trows")
	for diff, want := range map[string]string{
		sample(t, "binary-source.diff"): "cache.js (a binary file), grant.sql (a binary file)",
		cut:                             "users.go (a hunk is cut off)",
		"\x1b[1m" + strings.ReplaceAll(cut, "\n", "\x1b[m\n\x1b[32m"): "users.go (a hunk is cut off)",
		"@@ -1,9 +1,9 @@\n-old\n":                                     "diff (a hunk is cut off)",
	} {
		verdict := complete(t, node.Client, reviewOf(t, "code-review", "diff", diff)).Verdict

		assert.Equal(t, "some input is unread: "+want, verdict.HeldBecause)
		assert.False(t, verdict.Coverage.Complete)
	}

	refusal := node.Post("/debates", reviewOf(t, "code-review", "diff", sample(t, "merge-commit.diff"))).Problem(http.StatusBadRequest)
	assert.Contains(t, refusal.Errors["inputData.diff"][0], "combined diff")
}

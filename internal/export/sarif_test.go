package export_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/api"
	"delibera/internal/council"
	"delibera/internal/export"
	"delibera/internal/run"
)

func sarifOf(t *testing.T, d api.Debate) gjson.Result {
	t.Helper()
	data, err := export.SARIF(export.Record{Debate: d})
	require.NoError(t, err)
	require.Equal(t, "2.1.0", gjson.GetBytes(data, "version").Str)
	return gjson.GetBytes(data, "runs.0")
}

func finding(severity council.Severity, path, description string, upheldBy ...council.Role) council.Finding {
	return council.Finding{UpheldBy: upheldBy, Claim: council.Claim{
		Severity: severity, Description: description, Quote: "x = 1", Verified: path != "", Location: council.Location{Path: path, Line: 7},
	}}
}

func finished(findings ...council.Finding) api.Debate {
	return api.Debate{Status: run.Completed, Verdict: &council.Verdict{Findings: findings, Coverage: council.Coverage{Complete: true}}}
}

func TestOnlyVerifiedFindingsAreResultsAndOnlyAnUpheldBlockerIsAnError(t *testing.T) {
	t.Parallel()
	out := sarifOf(t, finished(
		finding(council.Blocker, "a b/#é.go", "Upheld.", "QA"), finding(council.Blocker, "javascript:x", "Withdrawn."),
		finding(council.Major, "//host/c.go", "Major."), finding(council.Nitpick, "d.go", "Nit."), finding(council.Blocker, "", "Invented.", "QA"),
	))

	assert.JSONEq(t, `["error","warning","warning","note"]`, out.Get("results.#.level").Raw)
	assert.JSONEq(t, `["a%20b/%23%C3%A9.go","./javascript:x","host/c.go","d.go"]`,
		out.Get("results.#.locations.0.physicalLocation.artifactLocation.uri").Raw)
	assert.EqualValues(t, 7, out.Get("results.0.locations.0.physicalLocation.region.startLine").Int())
	assert.True(t, out.Get("invocations.0.executionSuccessful").Bool())
	assert.Contains(t, out.Get("invocations.0.toolExecutionNotifications.0.message.text").Str, "Invented.")
}

func TestASARIFMessageHoldsNoLinkOrPlaceholder(t *testing.T) {
	t.Parallel()
	out := sarifOf(t, finished(finding(council.Major, "a.go", `[a](1) \[b\](2) {0} C:\dir`)))

	assert.Equal(t, `\[a\](1) \\\[b\\\](2) {{0}} C:\dir`, out.Get("results.0.message.text").Str)
}

func TestSARIFIsNoCleanBillWithoutAWholeReview(t *testing.T) {
	t.Parallel()
	unread, simulated := finished(), finished()
	unread.Verdict.Coverage.Complete, simulated.Verdict.Simulated = false, true
	failed := api.Debate{Status: run.Failed, ErrorMessage: "no quorum"}

	for _, d := range []api.Debate{unread, simulated, failed, {Status: run.Running}} {
		assert.Equal(t, "false", sarifOf(t, d).Get("invocations.0.executionSuccessful").Raw)
	}
	assert.Equal(t, "null", sarifOf(t, failed).Get("results").Raw)
	assert.Equal(t, "[]", sarifOf(t, finished()).Get("results").Raw)
}

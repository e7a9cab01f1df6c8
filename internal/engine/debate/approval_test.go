package debate_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/evidence"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestEarlyStopEndsADebateThatHasNothingLeftToDebate(t *testing.T) {
	t.Parallel()
	minor, major := raises(council.Minor, "Odd.", defect), raises(council.Major, "Anyone gets in.", defect)
	reject := debatetest.Reply{Vote: "Reject"}
	for name, tc := range map[string]struct {
		play   play
		rounds int
	}{
		"all approve":                {play{}, 1},
		"all approve over a Minor":   {play{"Ada 1": minor}, 1},
		"all approve over a Major":   {play{"Ada 1": major}, 2},
		"all reject":                 {play{"Ada 1": reject, "Bob 1": reject, "Cyd 1": reject, "Ada 2": reject, "Bob 2": reject, "Cyd 2": reject}, 2},
		"a seat is missing":          {play{"Cyd 1": {Vote: "?"}, "Cyd 2": {Vote: "?"}}, 2},
		"a changed vote":             {play{"Ada 1": reject}, 3},
		"a new finding":              {play{"Ada 1": major, "Bob 2": minor}, 3},
		"a new support":              {play{"Ada 1": major, "Bob 2": {Supports: []string{"F1"}}}, 3},
		"a new raiser":               {play{"Ada 1": major, "Bob 2": major}, 3},
		"a new challenge":            {play{"Ada 1": major, "Bob 2": {Challenges: against("F1")}}, 3},
		"a finding that is repeated": {play{"Ada 1": major, "Ada 2": major}, 2},
		"a challenge that is repeated": {
			play{"Ada 1": major, "Bob 2": {Challenges: against("F1")}, "Bob 3": {Challenges: []debatetest.Challenge{{ID: "F1", Reason: "As I said."}}}}, 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := tc.play.on(t, 5)
			f.spec.EarlyStop = true

			assert.Equal(t, debate.StopConverged, f.complete().StopReason)
			require.Len(t, f.transcript().Rounds, tc.rounds)
			assert.True(t, f.transcript().Rounds[tc.rounds-1].IsFinal)
		})
	}
}

func TestTheChairmanReadsTheFindingsAndNotTheInput(t *testing.T) {
	t.Parallel()
	f := play{"Ada 1": raises(council.Minor, "Odd.", defect)}.on(t, 1).read(8, 16_000)

	result := f.complete()

	prompt := f.asks(council.Chairman)[0].Text()
	assert.Contains(t, prompt, "F1 (Open, Minor, at auth.go:2): Odd.")
	assert.Contains(t, prompt, " func allow() bool {\n+"+defect)
	assert.Contains(t, prompt, "Argument of Bob")
	assert.NotContains(t, prompt, "var value")
	assert.InDelta(t, len(f.spec.Input[0].Text)/3, result.SavedTokens, 200)
}

func TestTheChairmanCanHoldAnApprovalAndNeverGrantOne(t *testing.T) {
	t.Parallel()
	veto := debatetest.Reply{Objection: "It lets anyone in.", RiskLevel: "critical"}
	f := play{"Chairman 0": veto}.on(t, 1)
	f.spec.Approval = debate.ApprovalOnSplit

	held := f.complete().Verdict

	assert.Equal(t, "Discuss", held.Recommendation)
	assert.Contains(t, held.HeldBecause, "the chairman objects")
	assert.Equal(t, held, f.complete().Verdict, "a worker that takes over after the ruling opens no gate")

	rejected := play{"Ada 1": {Vote: "Reject"}, "Bob 1": {Vote: "Reject"}, "Chairman 0": veto}.on(t, 1).complete().Verdict
	assert.Equal(t, "Reject", rejected.Recommendation)

	_, err := play{"Chairman 0": {Objection: "It lets anyone in.", RiskLevel: "Critical!!"}}.on(t, 1).run()
	assert.ErrorContains(t, err, "riskLevel")
}

func TestAPersonWaivesOnlyWhatStoodInTheWayOfAnApproval(t *testing.T) {
	t.Parallel()
	approve := func(p play) (*fixture, council.Verdict) {
		p["Ada 1"], p["Cyd 1"] = raises(council.Blocker, "Anyone gets in.", defect), debatetest.Reply{Vote: p["Bob 1"].Vote, Findings: found(council.Major, "Odd.", defect)}
		f := p.on(t, 1)
		f.spec.Approval = debate.ApprovalAlways
		result, err := f.runApproved()
		require.NoError(t, err)
		return f, result.Verdict
	}

	f, verdict := approve(play{})

	assert.Equal(t, "Merge", verdict.Recommendation)
	assert.Equal(t, []string{"F2 Open Major", "F1 Waived Blocker"}, summaries(verdict))
	assert.Contains(t, verdict.Findings[1].StatusReason, "Go on.")
	assert.Contains(t, string(f.log.Of(run.TypeGate)[0].Data), "Approving waives F1, and the outcome is then Merge.")

	_, verdict = approve(play{"Bob 1": {Vote: "Reject"}})

	assert.Equal(t, "Reject", verdict.Recommendation)
	assert.Equal(t, []string{"F1 Open Blocker", "F2 Open Major"}, summaries(verdict))
}

func TestAChangeThatNoModelSawHoldsAnApprovalThatNoPersonCanWaive(t *testing.T) {
	t.Parallel()
	binary := func(path string) string {
		return strings.ReplaceAll("diff --git a/P b/P\nindex 1165474..66f9ab4 100644\nBinary files a/P and b/P differ\n", "P", path)
	}
	review := func(input ...evidence.Document) council.Verdict {
		f := newFixture(t, 3, agree)
		f.spec.Input, f.spec.Approval = input, debate.ApprovalOnSplit
		result, err := f.runApproved()
		require.NoError(t, err)
		return result.Verdict
	}

	held := review(evidence.Document{Name: "diff", Text: binary("logo.png") + binary("lib.jar")})

	assert.Equal(t, "Discuss", held.Recommendation)
	assert.Contains(t, held.HeldBecause, "some input is unread: lib.jar")
	assert.False(t, held.Coverage.Complete)
	require.Len(t, held.Coverage.Unread, 1)
	assert.Equal(t, "lib.jar", held.Coverage.Unread[0].Path)

	passed := review(evidence.Document{Name: "diff", Text: binary("logo.png")}, evidence.Document{Name: debate.Background, Text: binary("lib.jar")})

	assert.Equal(t, "Merge", passed.Recommendation)
	assert.True(t, passed.Coverage.Complete)
	require.Len(t, passed.Coverage.Skipped, 1)
	assert.Equal(t, "logo.png", passed.Coverage.Skipped[0].Path)
}

func TestAFallbackThatAnswersIsNamedInTheVerdict(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Model == "Ada" {
			return refusal(http.StatusUnauthorized, "bad key")
		}
		return agree(ask)
	})
	ada := model("Ada")
	ada.Fallback = new(model("spare"))
	f.spec.Models["Ada"] = ada

	verdict := f.complete().Verdict

	assert.Equal(t, []council.Substitution{{Role: "Ada", Asked: "test/Ada", Answered: "test/spare"}}, verdict.Substitutions)
	assert.Equal(t, []string{"SUBSTITUTED: test/spare answered in place of test/Ada for Ada."}, verdict.Caveats())
}

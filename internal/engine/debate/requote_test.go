package debate_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

const misquote = "return token == null or valid(token)"

func (f *fixture) requotes(role council.Role) []debatetest.Ask {
	return slices.DeleteFunc(f.asks(role), func(ask debatetest.Ask) bool { return !ask.Requote })
}

func TestAGraveFindingWithALostQuoteGetsOneCheapRequestToQuoteAgain(t *testing.T) {
	t.Parallel()
	lost := raises(council.Blocker, "Anyone gets in.", misquote)
	f := play{"Ada 1": lost, "Ada again": raises("", "", defect), "Ada 2": lost, "Bob 1": raises(council.Minor, "Odd.", "nowhere")}.on(t, 2).read(30, 16_000)

	verdict := f.complete().Verdict

	assert.Equal(t, []string{"F1 Open Blocker", "F2 Open Minor"}, summaries(verdict))
	assert.Equal(t, council.Claim{
		Severity: council.Blocker, Description: "Anyone gets in.", Quote: defect, Verified: true, Location: council.Location{Path: "auth.go", Line: 2},
	}, verdict.Findings[0].Claim)
	assert.Empty(t, f.requotes("Bob"))
	require.Len(t, f.requotes("Ada"), 1)
	assert.Contains(t, f.requotes("Ada")[0].Text(), defect)
	assert.Less(t, len(f.requotes("Ada")[0].Text()), len(f.spec.Input[0].Text)/5)
	assert.Contains(t, f.turn("Cyd", 2), "F1 (Open, Blocker, at auth.go:2)")
}

func TestAQuoteFromOnePartIsAskedForAgainBeforeTheBallot(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		switch {
		case ask.Requote:
			reply.Findings = found("", "", defect)
		case ask.Reading && strings.Contains(ask.Text(), defect):
			reply.Findings = found(council.Major, "Anyone gets in.", misquote)
		}
		return reply.Response()
	}).read(12, 4000)

	verdict := f.complete().Verdict

	assert.Equal(t, "auth.go:2", verdict.Findings[0].Location.String())
	assert.Contains(t, f.turn("Ada", 1), "Major, at auth.go:2")
}

func TestOnlyAFindingThatStaysLostCanBeRefuted(t *testing.T) {
	t.Parallel()
	no := debatetest.Reply{Challenges: against("F1")}
	for name, tc := range map[string]struct {
		play play
		want council.Status
	}{
		"most challenge it":        {play{"Bob 2": no, "Cyd 2": no}, council.Refuted},
		"one challenges it":        {play{"Bob 2": no}, council.Open},
		"one gives no reason":      {play{"Bob 2": no, "Cyd 2": {Challenges: []debatetest.Challenge{{ID: "F1"}}}}, council.Open},
		"the second quote is good": {play{"Ada again": raises("", "", defect), "Bob 2": no, "Cyd 2": no}, council.Open},
		"a path is no new quote":   {play{"Ada again": {Findings: []debatetest.Finding{{Path: "auth.go"}}}, "Bob 2": no, "Cyd 2": no}, council.Refuted},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.play["Ada 1"] = raises(council.Blocker, "The disk is wiped.", "os.RemoveAll(root)")

			verdict := tc.play.on(t, 2).complete().Verdict

			assert.Equal(t, tc.want, verdict.Findings[0].Status)
			assert.Equal(t, tc.want == council.Refuted, verdict.Recommendation == "Merge")
		})
	}
}

func TestARequestToQuoteAgainThatFailsLeavesTheFindingOpen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		switch {
		case ask.Requote:
			return refusal(http.StatusPaymentRequired, "no credit")
		case ask.Role == "Ada" && ask.Round == 1:
			reply.Findings = found(council.Blocker, "Anyone gets in.", misquote)
		case ask.Role != "Ada":
			reply.Challenges = against("F1")
		}
		return reply.Response()
	}).read(1, 16_000)
	f.spec.Rounds = 2

	verdict := f.complete().Verdict

	assert.Equal(t, []string{"F1 Open Blocker"}, summaries(verdict))
	assert.False(t, verdict.Degraded)
	assert.Len(t, f.log.Of(debate.TypeRequote), 1)
}

func TestAFindingAboutSomethingAbsentNeedsOnlyAPath(t *testing.T) {
	t.Parallel()
	f := play{"Ada 1": {Findings: []debatetest.Finding{{Severity: council.Blocker, Description: "It has no test.", Path: "auth.go"}}}}.on(t, 1)

	finding := f.complete().Verdict.Findings[0]

	assert.True(t, finding.Verified)
	assert.Equal(t, council.Location{Path: "auth.go"}, finding.Location)
	assert.Empty(t, f.requotes("Ada"))
}

package debate_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/council"
	"delibera/internal/debate"
	"delibera/internal/debate/debatetest"
	"delibera/internal/llm/llmtest"
)

// A play says what differs from a plain vote for Merge, by role and round: "Ada 1".
type play map[string]debatetest.Reply

func (p play) on(t *testing.T, rounds int) *fixture {
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		reply, part := ask.Reply(), p[fmt.Sprint(ask.Role, " ", ask.Round)]
		reply.Findings, reply.Supports, reply.Challenges = part.Findings, part.Supports, part.Challenges
		if part.Vote != "" {
			reply.Vote = part.Vote
		}
		return reply.Response()
	}).read(1, 16_000)
	f.spec.Rounds = rounds
	return f
}

func found(severity council.Severity, description, quote string) []debatetest.Finding {
	return []debatetest.Finding{{Severity: severity, Description: description, Quote: quote}}
}

func TestFindingsAboutOnePlaceAreMergedAndGoIntoTheNextRound(t *testing.T) {
	t.Parallel()
	f := play{
		"Ada 1": {Findings: found(council.Minor, "Odd.", "+ "+defect)},
		"Bob 1": {Findings: found(council.Major, "Anyone gets in.", "token == nil")},
		"Cyd 1": {Findings: found(council.Blocker, "Invented.", "os.RemoveAll(root)")},
		"Ada 2": {Challenges: []string{"2", "F9"}},
		"Cyd 2": {Supports: []string{"f1", "F2"}},
	}.on(t, 2)

	verdict := f.complete().Verdict

	assert.Equal(t, []council.Finding{{
		ID: "F1", Also: []string{"Odd."}, RaisedBy: []council.Role{"Ada", "Bob"}, SupportedBy: []council.Role{"Cyd"},
		Claim: council.Claim{
			Severity: council.Major, Description: "Anyone gets in.", Quote: "token == nil",
			Verified: true, Location: council.Location{Path: "auth.go", Line: 2},
		},
	}, {
		ID: "F2", RaisedBy: []council.Role{"Cyd"}, ChallengedBy: []council.Role{"Ada"}, UpheldBy: []council.Role{"Cyd"},
		Claim: council.Claim{Severity: council.Blocker, Description: "Invented.", Quote: "os.RemoveAll(root)"},
	}}, verdict.Findings)
	assert.Equal(t, "Merge", verdict.Recommendation, "a Blocker whose quote is not in the input holds nothing")
	assert.Contains(t, f.asks("Cyd")[1].Text(), "F1 (Major, at auth.go:2): Anyone gets in.")
	assert.Contains(t, f.asks("Cyd")[1].Text(), "F2 (Blocker, its quote is NOT in the input)")
}

func TestAMinoritysBlockerHoldsUntilItsSeatLetsGo(t *testing.T) {
	t.Parallel()
	blocker, nitpick := found(council.Blocker, "Anyone gets in.", defect), found(council.Nitpick, "A long line.", defect)
	f1 := []string{"F1"}
	for name, tc := range map[string]struct {
		ada, bob debatetest.Reply
		want     string
		severity council.Severity
	}{
		"silent and against":         {ada: debatetest.Reply{Vote: "Reject"}, want: "Discuss"},
		"challenged by another":      {ada: debatetest.Reply{Vote: "Discuss"}, bob: debatetest.Reply{Challenges: f1}, want: "Discuss"},
		"approves but supports":      {ada: debatetest.Reply{Supports: f1}, want: "Discuss"},
		"approves but repeats":       {ada: debatetest.Reply{Findings: blocker}, want: "Discuss"},
		"supports and challenges":    {ada: debatetest.Reply{Supports: f1, Challenges: f1}, want: "Discuss"},
		"supports and adds a nit":    {ada: debatetest.Reply{Supports: f1, Findings: nitpick}, want: "Discuss"},
		"against and adds a nit":     {ada: debatetest.Reply{Vote: "Reject", Findings: nitpick}, want: "Discuss"},
		"taken up by another":        {ada: debatetest.Reply{Challenges: f1}, bob: debatetest.Reply{Supports: f1}, want: "Discuss"},
		"challenged by its own seat": {ada: debatetest.Reply{Vote: "Reject", Challenges: f1}, want: "Merge"},
		"silent and approving":       {want: "Merge"},
		"restated as less":           {ada: debatetest.Reply{Challenges: f1, Findings: nitpick}, want: "Merge", severity: council.Nitpick},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			verdict := play{"Ada 1": {Vote: "Reject", Findings: blocker}, "Ada 2": tc.ada, "Bob 2": tc.bob}.on(t, 2).complete().Verdict

			assert.Equal(t, tc.want, verdict.Recommendation)
			require.Len(t, verdict.Findings, 1)
			finding := verdict.Findings[0]
			assert.Equal(t, tc.severity == "", finding.Severity == council.Blocker)
			said := append([]string{finding.Description}, finding.Also...)
			assert.Contains(t, said, "Anyone gets in.")
			for _, later := range tc.ada.Findings {
				assert.Contains(t, said, later.Description)
			}
		})
	}
}

func TestTheVerdictShowsWhatDebatingChanged(t *testing.T) {
	t.Parallel()
	result := play{"Ada 1": {Vote: "Reject"}, "Bob 1": {Vote: "Reject"}, "Ada 2": {Vote: "Reject"}}.on(t, 2).complete()

	assert.EqualValues(t, "Reject", result.Verdict.FirstVote.Winner)
	assert.EqualValues(t, "Merge", result.Voting.Winner)
	assert.Equal(t, []council.Move{{Role: "Bob", Round: 2, From: "Reject", To: "Merge", Reason: "Reason of Bob in round 2."}}, result.Verdict.Moves)
	assert.Equal(t, []council.Dissent{{Role: "Ada", Vote: "Reject", Reason: "Reason of Ada in round 2."}}, result.Verdict.Dissent)
}

func TestEarlyStopWaitsForARoundThatChangesNothing(t *testing.T) {
	t.Parallel()
	odd := debatetest.Reply{Findings: found(council.Minor, "Odd.", defect)}
	for name, tc := range map[string]struct {
		play   play
		rounds int
	}{
		"agreement from the start": {play{}, 2},
		"a changed vote":           {play{"Ada 1": {Vote: "Reject"}}, 3},
		"a new finding":            {play{"Ada 2": odd}, 3},
		"a repeated finding":       {play{"Ada 1": odd, "Bob 2": odd}, 2},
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

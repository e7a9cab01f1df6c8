package debate_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// A play says what differs from a plain vote for Merge, by role and round: "Ada 1".
// "Ada again" is her answer to a request to quote again.
type play map[string]debatetest.Reply

func (p play) on(t *testing.T, rounds int) *fixture {
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		reply, part := ask.Reply(), p[fmt.Sprint(ask.Role, " ", ask.Round)]
		if ask.Requote {
			part = p[fmt.Sprint(ask.Role, " again")]
		}
		reply.Findings, reply.Supports, reply.Challenges, reply.Duplicates = part.Findings, part.Supports, part.Challenges, part.Duplicates
		reply.Vote, reply.Objection, reply.RiskLevel = cmp.Or(part.Vote, reply.Vote), part.Objection, part.RiskLevel
		return reply.Response()
	}).read(1, 16_000)
	f.spec.Rounds = rounds
	return f
}

func found(severity council.Severity, description, quote string) []debatetest.Finding {
	return []debatetest.Finding{{Severity: severity, Description: description, Quote: quote}}
}

func raises(severity council.Severity, description, quote string) debatetest.Reply {
	return debatetest.Reply{Findings: found(severity, description, quote)}
}

func against(id string) []debatetest.Challenge {
	return []debatetest.Challenge{{ID: id, Reason: "The caller checks it."}}
}

func roles(names ...council.Role) []council.Role { return names }

// turn is the prompt of a seat's turn in a round.
func (f *fixture) turn(role council.Role, round int) string {
	asks := f.asks(role)
	return asks[slices.IndexFunc(asks, func(ask debatetest.Ask) bool { return ask.Round == round })].Text()
}

func TestOneClaimHasOneIdAndGoesIntoTheNextRound(t *testing.T) {
	t.Parallel()
	f := play{
		"Ada 1": raises(council.Minor, "A nil token gets in.", "+ "+defect),
		"Bob 1": raises(council.Major, "The nil token always gets in", "token==nil"),
		"Cyd 1": raises(council.Blocker, "Invented.", "os.RemoveAll(root)"),
		"Ada 2": {Challenges: slices.Concat(against("2"), against("F9"))},
		"Cyd 2": {Supports: []string{"f1", "F2"}},
	}.on(t, 2)

	verdict := f.complete().Verdict

	assert.Equal(t, []council.Finding{{
		ID: "F2", Status: council.Open, Blocking: true, RaisedBy: roles("Cyd"), ChallengedBy: roles("Ada"), UpheldBy: roles("Cyd"),
		Claim: council.Claim{Severity: council.Blocker, Description: "Invented.", Quote: "os.RemoveAll(root)"},
	}, {
		ID: "F1", Status: council.Open, Blocking: true, Also: []string{"A nil token gets in."}, RaisedBy: roles("Ada", "Bob"), SupportedBy: roles("Cyd"),
		Claim: council.Claim{
			Severity: council.Major, Description: "The nil token always gets in", Quote: "token == nil",
			Verified: true, Location: council.Location{Path: "auth.go", Line: 2},
		},
	}}, verdict.Findings)
	assert.Equal(t, "a Blocker is still Open: F2 (unverified); "+
		"Merge tolerates nothing graver than Minor, and more than half the council backs Major F1 at auth.go:2", verdict.HeldBecause)
	assert.Contains(t, f.turn("Cyd", 2), "F1 (Open, Major, at auth.go:2): The nil token always gets in\nQuote: token == nil\nAlso put as: A nil token gets in.\n<<<END")
	assert.Contains(t, f.turn("Cyd", 2), "F2 (Open, Blocker, its quote was NOT found in the input): Invented.\nQuote: os.RemoveAll(root)\nYou back this finding.")
}

func TestABlockerEndsOnlyWhenEverySeatBehindItTakesItBackWithAReason(t *testing.T) {
	t.Parallel()
	type reply = debatetest.Reply
	blocker, nitpick := found(council.Blocker, "Anyone gets in.", defect), found(council.Nitpick, "Anyone gets in.", defect)
	f1, no := []string{"F1"}, against("F1")
	for name, tc := range map[string]struct {
		play     play
		status   council.Status
		severity council.Severity
	}{
		"silent and against":           {play{"Ada 2": {Vote: "Reject"}}, council.Open, council.Blocker},
		"silent and approving":         {play{}, council.Open, council.Blocker},
		"challenged by all the others": {play{"Bob 2": {Challenges: no}, "Cyd 2": {Challenges: no}}, council.Open, council.Blocker},
		"supported and challenged":     {play{"Ada 2": {Supports: f1, Challenges: no}}, council.Open, council.Blocker},
		"repeated and challenged":      {play{"Ada 2": {Findings: blocker, Challenges: no}}, council.Open, council.Blocker},
		"repeated more mildly":         {play{"Ada 2": {Findings: nitpick}}, council.Open, council.Blocker},
		"taken back with no reason":    {play{"Ada 2": {Challenges: []debatetest.Challenge{{ID: "F1", Reason: " "}}}}, council.Open, council.Blocker},
		"taken up by another":          {play{"Ada 2": {Challenges: no}, "Bob 2": {Supports: f1}}, council.Open, council.Blocker},
		"taken up again later":         {play{"Ada 2": {Challenges: no}, "Bob 3": {Supports: f1}}, council.Open, council.Blocker},
		"lowered but for a supporter":  {play{"Ada 2": {Challenges: no, Findings: nitpick}, "Bob 2": {Supports: f1}}, council.Open, council.Blocker},
		"taken back":                   {play{"Ada 2": {Vote: "Reject", Challenges: no}}, council.Withdrawn, council.Blocker},
		"taken back by both":           {play{"Bob 2": {Supports: f1}, "Ada 3": {Challenges: no}, "Bob 3": {Challenges: no}}, council.Withdrawn, council.Blocker},
		"lowered":                      {play{"Ada 2": {Challenges: no, Findings: nitpick}}, council.Open, council.Nitpick},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.play["Ada 1"] = reply{Vote: "Reject", Findings: blocker}

			verdict := tc.play.on(t, 3).complete().Verdict

			require.Len(t, verdict.Findings, 1)
			finding, blocks := verdict.Findings[0], tc.status == council.Open && tc.severity == council.Blocker
			assert.Equal(t, tc.status, finding.Status)
			assert.Equal(t, tc.severity, finding.Severity)
			assert.Equal(t, blocks, finding.Blocking)
			assert.Equal(t, blocks, verdict.Recommendation == "Discuss")
			if tc.status == council.Withdrawn {
				assert.Contains(t, finding.StatusReason, "Ada: The caller checks it.")
			}
		})
	}
}

func TestAChallengeIsReadHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for challenge, want := range map[string]council.Status{
		`{"ID": 1, "Reason": "It is checked."}`: council.Withdrawn,
		`"F1: it is checked"`:                   council.Withdrawn,
		`"F1"`:                                  council.Open,
		`{"id": "F1", "reason": null}`:          council.Open,
		`{"reason": "It is checked."}`:          council.Open,
	} {
		f := newFixture(t, 1, adaSays(
			debatetest.Reply{Argument: "Bad.", Vote: "Reject", Findings: found(council.Blocker, "Anyone gets in.", defect)}.Response(),
			llmtest.Response{Text: `{"argument": "Fine.", "vote": "Merge", "challenges": [` + challenge + `]}`},
		)).read(1, 16_000)
		f.spec.Rounds = 2

		verdict := f.complete().Verdict

		assert.False(t, verdict.Degraded, challenge)
		assert.Equal(t, want, verdict.Findings[0].Status, challenge)
	}
}

func TestDifferentClaimsOnOneLineKeepTheirOwnFates(t *testing.T) {
	t.Parallel()
	f := play{
		"Ada 1": raises(council.Blocker, "The valid function panics on a short token.", defect),
		"Bob 1": raises(council.Blocker, "The valid function passes on a short token.", defect),
		"Cyd 1": raises(council.Nitpick, "A long line.", defect),
		"Ada 2": {Challenges: against("F1")},
		"Bob 2": {Challenges: against("F1")},
	}.on(t, 2)

	verdict := f.complete().Verdict

	assert.Equal(t, []string{"F2 Open Blocker", "F3 Open Nitpick", "F1 Withdrawn Blocker"}, summaries(verdict))
	assert.Equal(t, "a Blocker is still Open: F2 at auth.go:2", verdict.HeldBecause)
	assert.Contains(t, f.transcript().Rounds[1].ChairmanSummary, "F1 is now Withdrawn.")
}

func summaries(verdict council.Verdict) []string {
	var lines []string
	for _, f := range verdict.Findings {
		lines = append(lines, fmt.Sprint(f.ID, " ", f.Status, " ", f.Severity))
	}
	return lines
}

func TestASeatCanMergeItsOwnFindingAndNoOther(t *testing.T) {
	t.Parallel()
	same := func(id, other string) debatetest.Reply {
		return debatetest.Reply{Duplicates: []debatetest.Duplicate{{ID: id, SameAs: other}}}
	}
	for name, tc := range map[string]struct {
		play play
		want []string
	}{
		"its own":      {play{"Ada 2": same("F1", "F2")}, []string{"F2 Open Blocker"}},
		"each other's": {play{"Ada 2": same("F1", "F2"), "Bob 2": same("F2", "F1")}, []string{"F2 Open Blocker"}},
		"another's":    {play{"Bob 2": same("F1", "F2"), "Cyd 2": same("F1", "F2")}, []string{"F1 Open Blocker", "F2 Open Major"}},
		"and only the other takes it back": {
			play{"Ada 2": same("F1", "F2"), "Bob 3": {Challenges: against("F2")}}, []string{"F2 Open Blocker"},
		},
		"and takes it back under its old id": {
			play{"Ada 2": same("F1", "F2"), "Ada 3": {Challenges: against("F1")}}, []string{"F2 Open Major"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc.play["Ada 1"], tc.play["Bob 1"] = raises(council.Blocker, "Anyone gets in.", defect), raises(council.Major, "No token is needed.", defect)

			assert.Equal(t, tc.want, summaries(tc.play.on(t, 3).complete().Verdict))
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

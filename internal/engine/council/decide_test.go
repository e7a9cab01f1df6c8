package council_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/engine/council"
)

func methods() []council.Method {
	return []council.Method{council.Majority, council.Borda, council.Weighted}
}

// seated is a council with two outcomes of each disposition, and a seat for each weight.
func seated(method council.Method, weights ...float64) council.Council {
	c := council.Council{Voting: method, Outcomes: council.Outcomes{
		{Name: "Merge", Disposition: council.Approving},
		{Name: "Amend", Disposition: council.Approving},
		{Name: "Discuss", Disposition: council.Holding},
		{Name: "Defer", Disposition: council.Holding},
		{Name: "Rework", Disposition: council.Rejecting},
		{Name: "Reject", Disposition: council.Rejecting},
	}}
	for i, weight := range weights {
		c.Seats = append(c.Seats, council.Seat{Role: council.Role(fmt.Sprint("Seat", i)), Weight: weight})
	}
	return c
}

// cast reads "Merge Amend, Reject" as the rankings of the first two seats.
func cast(c council.Council, rankings string) []council.Ballot {
	var ballots []council.Ballot
	for i, ranking := range strings.Split(rankings, ",") {
		ballot := council.Ballot{Role: c.Seats[i].Role}
		for name := range strings.FieldsSeq(ranking) {
			ballot.Ranking = append(ballot.Ranking, council.Choice(name))
		}
		ballots = append(ballots, ballot)
	}
	return ballots
}

func TestRulesThatHoldUnderEveryMethod(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name            string
		seats           int
		ballots         string
		unread          bool
		winner, outcome council.Choice
		held            string
	}{
		{"a lone seat decides", 1, "Merge", false, "Merge", "Merge", ""},
		{"a majority beats everyone's second choice", 3, "Merge Defer, Merge Defer, Defer Reject", false, "Merge", "Merge", ""},
		{"an approving tie takes the cautious one", 2, "Merge, Amend", false, "Amend", "Amend", ""},
		{"a holding tie takes the cautious one", 2, "Defer, Discuss", false, "Defer", "Defer", ""},
		{"a rejecting tie takes the cautious one", 2, "Reject, Rework", false, "Reject", "Reject", ""},
		{"a tie across classes holds", 2, "Merge, Reject", false, "Discuss", "Discuss", "tied between Merge, Reject"},
		{"a three-way tie holds", 3, "Merge, Amend, Rework", false, "Discuss", "Discuss", "tied"},
		{"missing seats count against approval", 5, "Merge, Merge, Reject", false, "Merge", "Discuss", "2 of 5"},
		{"exactly half does not approve", 4, "Merge, Merge, Reject", false, "Merge", "Discuss", "2 of 4"},
		{"a plurality does not approve", 5, "Merge, Merge, Defer, Rework, Reject", false, "Merge", "Discuss", "2 of 5"},
		{"approving outcomes earn approval together", 5, "Merge, Merge, Amend, Rework, Reject", false, "Merge", "Merge", ""},
		{"a plurality may reject", 5, "Reject, Reject, Merge", false, "Reject", "Reject", ""},
		{"a doubt holds a unanimous approval", 2, "Merge, Merge", true, "Merge", "Discuss", "not read by a quorum"},
		{"a doubt does not soften a rejection", 2, "Reject, Reject", true, "Reject", "Reject", ""},
	} {
		for _, method := range methods() {
			t.Run(tc.name+"/"+string(method), func(t *testing.T) {
				t.Parallel()
				c := seated(method, []float64{1, 1, 1, 1, 1}[:tc.seats]...)

				decision := c.Decide(cast(c, tc.ballots), council.Evidence{ShortOfQuorum: tc.unread})

				assert.Equal(t, tc.winner, decision.Voting.Winner)
				assert.Equal(t, tc.outcome, decision.Outcome)
				assert.Equal(t, tc.held != "", len(decision.HeldBecause) > 0)
				assert.Contains(t, strings.Join(decision.HeldBecause, "; "), tc.held)
			})
		}
	}
}

func TestRulesThatSetTheMethodsApart(t *testing.T) {
	t.Parallel()
	const split = "Reject Rework, Reject Rework, Rework Defer, Defer Rework, Discuss Rework"
	for _, tc := range []struct {
		name    string
		council council.Council
		ballots string
		outcome council.Choice
	}{
		{"Majority takes the plurality", seated(council.Majority, 1, 1, 1, 1, 1), split, "Reject"},
		{"Borda takes the compromise", seated(council.Borda, 1, 1, 1, 1, 1), split, "Rework"},
		{"Borda cannot approve on second choices", seated(council.Borda, 1, 1, 1), "Reject Merge, Defer Merge, Merge", "Discuss"},
		{"Majority counts heads", seated(council.Majority, 5, 1, 1), "Merge, Reject, Reject", "Reject"},
		{"Weighted counts weight", seated(council.Weighted, 5, 1, 1), "Merge, Reject, Reject", "Merge"},
		{"a heavy seat that is missing blocks approval", seated(council.Weighted, 1, 1, 5), "Merge, Merge", "Discuss"},
		{"weights add up in decimal", seated(council.Weighted, 0.1, 0.2, 0.3), "Reject, Reject, Merge", "Discuss"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, tc.outcome, tc.council.Decide(cast(tc.council, tc.ballots), council.Evidence{}).Outcome)
		})
	}
}

func TestBordaScoresFromOneLessThanTheCandidatesDownToZero(t *testing.T) {
	t.Parallel()
	c := seated(council.Borda, 1, 1)

	voting, leaders := c.Count([]council.Choice{"A", "B", "C"}, cast(c, "A B C, B"))

	assert.Equal(t, []council.Count{
		{Candidate: "A", Votes: 1, Score: 2}, {Candidate: "B", Votes: 1, Score: 3}, {Candidate: "C"},
	}, voting.Tally)
	assert.Equal(t, 2, voting.TotalVotes)
	assert.Equal(t, []council.Choice{"B"}, leaders)
}

func TestQuorumIsMoreThanHalfTheSeats(t *testing.T) {
	t.Parallel()
	for seats, quorum := range map[int]int{1: 1, 2: 2, 3: 2, 4: 3, 5: 3, 16: 9} {
		assert.Equal(t, quorum, council.Council{Seats: make([]council.Seat, seats)}.Quorum(), "%d seats", seats)
	}
}

func TestWhatHoldsAUnanimousApproval(t *testing.T) {
	t.Parallel()
	finding := func(status council.Status, severity council.Severity, backers ...council.Role) council.Evidence {
		return council.Evidence{Findings: []council.Finding{{
			ID: "F1", Status: status, Claim: council.Claim{Severity: severity}, RaisedBy: backers[:1], SupportedBy: backers[1:],
		}}}
	}
	takenBack := finding(council.Open, council.Major, "Seat0", "Seat1")
	takenBack.Findings[0].WithdrawnBy = []council.Role{"Seat0"}
	chair := func(objection string, risk council.RiskLevel) council.Evidence {
		return council.Evidence{Chair: council.Explanation{Objection: objection, RiskLevel: risk}}
	}
	for name, tc := range map[string]struct {
		vote      string
		tolerates council.Severity
		evidence  council.Evidence
		held      string
	}{
		"one seat's unverified Blocker":      {"Amend", "", finding(council.Open, council.Blocker, "Seat2"), "a Blocker is still Open: F1 (unverified)"},
		"a withdrawn Blocker":                {"Merge", "", finding(council.Withdrawn, council.Blocker, "Seat0"), ""},
		"a refuted Blocker":                  {"Merge", "", finding(council.Refuted, council.Blocker, "Seat0"), ""},
		"a waived Blocker":                   {"Merge", "", finding(council.Waived, council.Blocker, "Seat0"), ""},
		"a Major of most of the weight":      {"Merge", "", finding(council.Open, council.Major, "Seat0", "Seat1"), "Merge tolerates nothing graver than Minor"},
		"a Major of half the weight":         {"Merge", "", finding(council.Open, council.Major, "Seat1", "Seat2"), ""},
		"a Major that one seat took back":    {"Merge", "", takenBack, ""},
		"a Major beside another outcome":     {"Amend", "", finding(council.Open, council.Major, "Seat0", "Seat1"), ""},
		"a Major that the outcome allows":    {"Merge", council.Major, finding(council.Open, council.Major, "Seat0", "Seat1"), ""},
		"everyone's Minor":                   {"Merge", "", finding(council.Open, council.Minor, "Seat0", "Seat1", "Seat2"), ""},
		"a Minor that the outcome forbids":   {"Merge", council.Nitpick, finding(council.Open, council.Minor, "Seat0", "Seat1"), "backs Minor F1"},
		"an unread file":                     {"Merge", "", council.Evidence{Unread: []council.Omission{{Path: "a.jar", Reason: "binary"}}}, "a.jar (binary)"},
		"an objection at Critical risk":      {"Merge", "", chair("It drops a table.", council.Critical), "the chairman objects"},
		"an objection at High risk":          {"Merge", "", chair("It drops a table.", "High"), ""},
		"Critical risk without an objection": {"Merge", "", chair("", council.Critical), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := seated(council.Weighted, 2, 1, 1)
			c.Outcomes[0].Tolerates = tc.tolerates

			decision := c.Decide(cast(c, tc.vote+","+tc.vote+","+tc.vote), tc.evidence)

			assert.Equal(t, tc.held != "", decision.Outcome == "Discuss")
			assert.Contains(t, strings.Join(decision.HeldBecause, "; "), tc.held)
		})
	}
}

func TestAnOutcomeToleratesOnlyWhatCanBeTolerated(t *testing.T) {
	t.Parallel()
	outcome, flaws := council.ParseOutcome(0, " Ship ", "approving", "", " nitpick ")
	assert.Empty(t, flaws)
	assert.Equal(t, council.Outcome{Name: "Ship", Disposition: council.Approving, Tolerates: council.Nitpick}, outcome)

	for want, given := range map[string][2]string{
		"no outcome can tolerate a Blocker": {"Approving", "blocker"},
		"only an Approving outcome":         {"Holding", "Minor"},
		"not one of Major, Minor, Nitpick":  {"Approving", "Low"},
	} {
		_, flaws := council.ParseOutcome(2, "Ship", given[0], "", given[1])
		if assert.Len(t, flaws, 1) {
			assert.Equal(t, "outcomes[2].tolerates", flaws[0].Field)
			assert.Contains(t, flaws[0].Message, want)
		}
	}
}

package council_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/council"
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
		doubts          []string
		winner, outcome council.Choice
		held            string
	}{
		{"a lone seat decides", 1, "Merge", nil, "Merge", "Merge", ""},
		{"a majority beats everyone's second choice", 3, "Merge Defer, Merge Defer, Defer Reject", nil, "Merge", "Merge", ""},
		{"an approving tie takes the cautious one", 2, "Merge, Amend", nil, "Amend", "Amend", ""},
		{"a holding tie takes the cautious one", 2, "Defer, Discuss", nil, "Defer", "Defer", ""},
		{"a rejecting tie takes the cautious one", 2, "Reject, Rework", nil, "Reject", "Reject", ""},
		{"a tie across classes holds", 2, "Merge, Reject", nil, "Discuss", "Discuss", "tied between Merge, Reject"},
		{"a three-way tie holds", 3, "Merge, Amend, Rework", nil, "Discuss", "Discuss", "tied"},
		{"missing seats count against approval", 5, "Merge, Merge, Reject", nil, "Merge", "Discuss", "2 of 5"},
		{"exactly half does not approve", 4, "Merge, Merge, Reject", nil, "Merge", "Discuss", "2 of 4"},
		{"a plurality does not approve", 5, "Merge, Merge, Defer, Rework, Reject", nil, "Merge", "Discuss", "2 of 5"},
		{"approving outcomes earn approval together", 5, "Merge, Merge, Amend, Rework, Reject", nil, "Merge", "Merge", ""},
		{"a plurality may reject", 5, "Reject, Reject, Merge", nil, "Reject", "Reject", ""},
		{"a doubt holds a unanimous approval", 2, "Merge, Merge", []string{"a part was unread"}, "Merge", "Discuss", "a part was unread"},
		{"a doubt does not soften a rejection", 2, "Reject, Reject", []string{"a part was unread"}, "Reject", "Reject", ""},
	} {
		for _, method := range methods() {
			t.Run(tc.name+"/"+string(method), func(t *testing.T) {
				t.Parallel()
				c := seated(method, []float64{1, 1, 1, 1, 1}[:tc.seats]...)

				decision := c.Decide(cast(c, tc.ballots), tc.doubts)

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
			assert.Equal(t, tc.outcome, tc.council.Decide(cast(tc.council, tc.ballots), nil).Outcome)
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

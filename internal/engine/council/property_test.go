package council_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/engine/council"
)

// An election is a council and the ballots of some of its seats.
type election struct {
	Council council.Council
	Ballots []council.Ballot
	// Tenths is what each seat counts for, in whole numbers that add up exactly.
	Tenths map[council.Role]int
}

func drawElection(t *rapid.T) election {
	method := rapid.SampledFrom(methods()).Draw(t, "method")
	tenths := rapid.SliceOfN(rapid.IntRange(1, 30), 1, council.MaxSeats).Draw(t, "tenths")
	e := election{Council: seated(method, make([]float64, len(tenths))...), Tenths: map[council.Role]int{}}
	for i, seat := range e.Council.Seats {
		e.Council.Seats[i].Weight, e.Tenths[seat.Role] = float64(tenths[i])/10, tenths[i]
		if method == council.Majority {
			e.Tenths[seat.Role] = 10
		}
	}
	names := e.Council.Outcomes.Names()
	for _, role := range e.Council.Roles()[:rapid.IntRange(e.Council.Quorum(), len(tenths)).Draw(t, "present")] {
		ranking := rapid.Permutation(names).Draw(t, "ranking")[:rapid.IntRange(1, len(names)).Draw(t, "ranked")]
		e.Ballots = append(e.Ballots, council.Ballot{Role: role, Ranking: ranking})
	}
	return e
}

// behind is the weight of the ballots whose first choice passes the test.
func (e election) behind(test func(council.Choice) bool) int {
	total := 0
	for _, ballot := range e.Ballots {
		if test(ballot.Ranking[0]) {
			total += e.Tenths[ballot.Role]
		}
	}
	return total
}

// forElections checks the same elections on every run.
func forElections(t *testing.T, check func(seed int, e election)) {
	t.Helper()
	elections := rapid.Custom(drawElection)
	for seed := range 500 {
		check(seed, elections.Example(seed))
	}
}

func TestADecisionDoesNotDependOnTheOrderOfBallotsOrSeats(t *testing.T) {
	t.Parallel()
	forElections(t, func(seed int, e election) {
		reseated := e.Council
		reseated.Seats = rapid.Permutation(e.Council.Seats).Example(seed)
		ballots := rapid.Permutation(e.Ballots).Example(seed + 1)

		require.Equal(t, e.Council.Decide(e.Ballots, council.Evidence{}), reseated.Decide(ballots, council.Evidence{}), "%+v", e)
	})
}

func TestAMajorityOfFirstChoicesWinsUnderEveryMethod(t *testing.T) {
	t.Parallel()
	met := map[council.Method]bool{}
	forElections(t, func(_ int, e election) {
		all := e.behind(func(council.Choice) bool { return true })
		for _, name := range e.Council.Outcomes.Names() {
			if 2*e.behind(func(c council.Choice) bool { return c == name }) > all {
				met[e.Council.Voting] = true
				require.Equal(t, name, e.Council.Decide(e.Ballots, council.Evidence{}).Voting.Winner, "%+v", e)
			}
		}
	})
	require.Len(t, met, len(methods()), "some method never met a majority")
}

func TestApprovalNeedsMoreThanHalfTheConfiguredWeightAndNoDoubt(t *testing.T) {
	t.Parallel()
	approvals := 0
	forElections(t, func(_ int, e election) {
		approves := func(c council.Choice) bool { return e.Council.Outcomes.Disposition(c) == council.Approving }
		require.False(t, approves(e.Council.Decide(e.Ballots, council.Evidence{ShortOfQuorum: true}).Outcome), "%+v", e)
		if !approves(e.Council.Decide(e.Ballots, council.Evidence{}).Outcome) {
			return
		}
		approvals++
		whole := 0
		for _, tenths := range e.Tenths {
			whole += tenths
		}
		require.Greater(t, 2*e.behind(approves), whole, "%+v", e)
	})
	require.Positive(t, approvals)
}

func TestAnOutcomeThatNobodyPutFirstComesWithAReason(t *testing.T) {
	t.Parallel()
	forElections(t, func(_ int, e election) {
		decision := e.Council.Decide(e.Ballots, council.Evidence{})
		chosen := slices.ContainsFunc(e.Ballots, func(b council.Ballot) bool { return b.Ranking[0] == decision.Outcome })
		if !chosen && e.Council.Voting != council.Borda {
			require.NotEmpty(t, decision.HeldBecause, "%+v", e)
		}
	})
}

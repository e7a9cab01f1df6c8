package council

import (
	"fmt"
	"math/big"
	"slices"
)

// A Decision is the outcome of a council's ballots.
type Decision struct {
	Voting  Voting
	Outcome Choice
	// HeldBecause says why Outcome is the holding one rather than the choice of
	// the ballots.
	HeldBecause []string
}

// Decide counts the ballots of a council that has outcomes. Doubts are reasons,
// found outside the ballots, why nothing may be approved.
func (c Council) Decide(ballots []Ballot, doubts []string) Decision {
	voting, leaders := c.Count(c.Outcomes.Names(), ballots)
	cautious := leaders[len(leaders)-1]
	disposition := c.Outcomes.Disposition(cautious)

	var held []string
	voting.Winner = cautious
	switch {
	case slices.ContainsFunc(leaders, func(l Choice) bool { return c.Outcomes.Disposition(l) != disposition }):
		voting.Winner = c.Outcomes.Hold()
		held = []string{"the vote was tied between " + Join(leaders)}
	case disposition == Approving:
		held = slices.Concat(c.shortfall(ballots), doubts)
	}
	if len(held) > 0 {
		return Decision{Voting: voting, Outcome: c.Outcomes.Hold(), HeldBecause: held}
	}
	return Decision{Voting: voting, Outcome: cautious}
}

// shortfall measures approval against the whole council, so that a missing seat
// counts against it.
func (c Council) shortfall(ballots []Ballot) []string {
	var approving, whole big.Rat
	for _, seat := range c.Seats {
		whole.Add(&whole, c.weight(seat.Role))
	}
	for _, ballot := range ballots {
		if c.Outcomes.Disposition(ballot.Ranking[0]) == Approving {
			approving.Add(&approving, c.weight(ballot.Role))
		}
	}
	if moreThanHalf(&approving, &whole) {
		return nil
	}
	had, _ := approving.Float64()
	of, _ := whole.Float64()
	return []string{fmt.Sprintf("approval needs more than half the council's weight, and had %v of %v", had, of)}
}

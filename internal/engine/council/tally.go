package council

import (
	"math/big"
	"slices"
	"strconv"
)

// A Ballot is one seat's choices, best first, each at most once.
type Ballot struct {
	Role    Role
	Ranking []Choice
}

// Voting is a count of ballots.
type Voting struct {
	Strategy Method `json:"strategy"`
	// Winner is what the ballots chose. The verdict may still hold it back.
	Winner     Choice  `json:"winner"`
	TotalVotes int     `json:"totalVotes"`
	Tally      []Count `json:"tally"`
}

// A Count is one candidate's share of the ballots.
type Count struct {
	Candidate Choice `json:"candidate"`
	// Votes is the number of first choices.
	Votes int `json:"votes"`
	// Score is Borda points under BordaCount, and otherwise the weight of the
	// first choices.
	Score float64 `json:"score"`
}

// Count tallies ballots over the candidates. It returns the leaders, in the
// order of the candidates, and leaves the winner to whoever breaks a tie.
func (c Council) Count(candidates []Choice, ballots []Ballot) (Voting, []Choice) {
	var (
		cast   big.Rat
		firsts = make([]big.Rat, len(candidates))
		points = make([]big.Rat, len(candidates))
		voting = Voting{Strategy: c.Voting, TotalVotes: len(ballots), Tally: make([]Count, len(candidates))}
	)
	for _, ballot := range ballots {
		weight := c.weight(ballot.Role)
		cast.Add(&cast, weight)
		for place, choice := range ballot.Ranking {
			i := slices.Index(candidates, choice)
			if i < 0 {
				continue
			}
			if place == 0 {
				firsts[i].Add(&firsts[i], weight)
				voting.Tally[i].Votes++
			}
			worth := big.NewRat(int64(len(candidates)-1-place), 1)
			points[i].Add(&points[i], worth.Mul(worth, weight))
		}
	}
	scores := firsts
	if c.Voting == Borda {
		scores = points
	}
	leaders := highest(candidates, scores)
	for i, candidate := range candidates {
		voting.Tally[i].Candidate = candidate
		voting.Tally[i].Score, _ = scores[i].Float64()
		if moreThanHalf(&firsts[i], &cast) {
			leaders = []Choice{candidate}
		}
	}
	return voting, leaders
}

func highest(candidates []Choice, scores []big.Rat) []Choice {
	var leaders []Choice
	best := new(big.Rat)
	for i := range scores {
		switch scores[i].Cmp(best) {
		case 1:
			best, leaders = &scores[i], []Choice{candidates[i]}
		case 0:
			leaders = append(leaders, candidates[i])
		}
	}
	return leaders
}

// weight is what a seat's ballot counts for. It is exact in decimal, so that
// 0.1 and 0.2 tie with 0.3 in any order.
func (c Council) weight(role Role) *big.Rat {
	weight := new(big.Rat)
	i := slices.IndexFunc(c.Seats, func(s Seat) bool { return s.Role == role })
	switch {
	case i < 0:
	case c.Voting == Majority:
		weight.SetInt64(1)
	default:
		weight.SetString(strconv.FormatFloat(c.Seats[i].Weight, 'g', -1, 64))
	}
	return weight
}

func moreThanHalf(part, whole *big.Rat) bool { return new(big.Rat).Add(part, part).Cmp(whole) > 0 }

// A Move is a seat that changed its vote.
type Move struct {
	Role   Role   `json:"role"`
	Round  int    `json:"roundNumber"`
	From   Choice `json:"from"`
	To     Choice `json:"to"`
	Reason string `json:"reason"`
}

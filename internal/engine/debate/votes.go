package debate

import (
	"cmp"
	"slices"

	"delibera/internal/engine/council"
)

// answers returns the answers given in a round, in the order of the seats.
func (t *Transcript) answers(c council.Council, round int) []Response[Turn] {
	var responses []Response[Turn]
	for _, role := range c.Roles() {
		if response, ok := t.turns[round][role]; ok && response.Error == "" {
			responses = append(responses, response)
		}
	}
	return responses
}

// lastAnswers are the answers of the last round to have closed.
func (t *Transcript) lastAnswers(c council.Council) []Response[Turn] {
	return t.answers(c, len(t.Rounds))
}

func (t *Transcript) ballots(c council.Council, round int) []council.Ballot {
	var ballots []council.Ballot
	for _, response := range t.answers(c, round) {
		ballots = append(ballots, council.Ballot{Role: response.Role, Ranking: response.Answer.Ranking})
	}
	return ballots
}

// moves lists the seats whose vote in a round differs from their last before it.
func (t *Transcript) moves(c council.Council, round int) []council.Move {
	var moves []council.Move
	for _, response := range t.answers(c, round) {
		_, before := t.lastVote(response.Role, round-1)
		if now := response.Answer.vote(); before != "" && before != now {
			moves = append(moves, council.Move{Role: response.Role, Round: round, From: before, To: now, Reason: response.Answer.Reason})
		}
	}
	return moves
}

// lastVote is a seat's latest vote up to a round, and the round of it.
func (t *Transcript) lastVote(role council.Role, round int) (int, council.Choice) {
	for ; round > 0; round-- {
		if vote := t.turns[round][role].Answer.vote(); vote != "" {
			return round, vote
		}
	}
	return 0, ""
}

// hasAnswered reports whether a seat has answered in a round that has closed.
func (t *Transcript) hasAnswered(role council.Role) bool {
	return slices.ContainsFunc(t.Rounds, func(r Round) bool { return t.turns[r.RoundNumber][role].Error == "" })
}

// votesUnchanged reports whether a round has the votes of the one before it. A seat
// that has come or gone is a change.
func (t *Transcript) votesUnchanged(c council.Council, round int) bool {
	return !slices.ContainsFunc(c.Roles(), func(role council.Role) bool {
		return t.turns[round][role].Answer.vote() != t.turns[round-1][role].Answer.vote()
	})
}

// dissent lists the last ballots whose first choice lost. On an open question
// the winner's author is left out, since nobody may vote for their own answer.
func (t *Transcript) dissent(c council.Council, winner council.Choice) []council.Dissent {
	dissent := []council.Dissent{}
	for _, role := range c.Roles() {
		turn := t.turns[len(t.Rounds)][role].Answer
		ballot := preference{Reason: cmp.Or(turn.Reason, turn.Argument), Ranking: turn.Ranking}
		if len(c.Outcomes) == 0 && council.Choice(role) != winner {
			ballot = t.rankings[role].Answer
		}
		if len(ballot.Ranking) > 0 && ballot.Ranking[0] != winner {
			dissent = append(dissent, council.Dissent{Role: role, Vote: ballot.Ranking[0], Reason: ballot.Reason})
		}
	}
	return dissent
}

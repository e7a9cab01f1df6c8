package debate

import (
	"cmp"
	"slices"

	"delibera/internal/engine/council"
)

// present returns the answers given in a round, in the order of the seats.
func (t *Transcript) present(c council.Council, round int) []Speech[Turn] {
	var speeches []Speech[Turn]
	for _, role := range c.Roles() {
		if speech, ok := t.turns[round][role]; ok && speech.Error == "" {
			speeches = append(speeches, speech)
		}
	}
	return speeches
}

// finalists are the answers of the last round to have closed.
func (t *Transcript) finalists(c council.Council) []Speech[Turn] { return t.present(c, len(t.Rounds)) }

func (t *Transcript) ballots(c council.Council, round int) []council.Ballot {
	var ballots []council.Ballot
	for _, speech := range t.present(c, round) {
		ballots = append(ballots, council.Ballot{Role: speech.Role, Ranking: speech.Answer.Ranking})
	}
	return ballots
}

// moves lists the seats whose vote in a round differs from their last before it.
func (t *Transcript) moves(c council.Council, round int) []council.Move {
	var moves []council.Move
	for _, speech := range t.present(c, round) {
		_, before := t.lastVote(speech.Role, round-1)
		if now := speech.Answer.vote(); before != "" && before != now {
			moves = append(moves, council.Move{Role: speech.Role, Round: round, From: before, To: now, Reason: speech.Answer.Reason})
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

// hasSpoken reports whether a seat has answered in a round that has closed.
func (t *Transcript) hasSpoken(role council.Role) bool {
	return slices.ContainsFunc(t.Rounds, func(r Round) bool { return t.turns[r.RoundNumber][role].Error == "" })
}

// votesStood reports whether a round has the votes of the one before it. A seat
// that has come or gone is a change.
func (t *Transcript) votesStood(c council.Council, round int) bool {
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

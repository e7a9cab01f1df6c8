package debate

import "delibera/internal/council"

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
		var before council.Choice
		for earlier := round - 1; earlier > 0 && before == ""; earlier-- {
			before = t.turns[earlier][speech.Role].Answer.vote()
		}
		if now := speech.Answer.vote(); before != "" && before != now {
			moves = append(moves, council.Move{Role: speech.Role, Round: round, From: before, To: now, Reason: speech.Answer.Reason})
		}
	}
	return moves
}

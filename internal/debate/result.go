package debate

import (
	"cmp"
	"fmt"
	"strings"

	"delibera/internal/council"
	"delibera/internal/run"
)

// A Result is the data of the entry that completes a debate.
type Result struct {
	Verdict    council.Verdict `json:"verdict"`
	Voting     council.Voting  `json:"voting"`
	StopReason StopReason      `json:"stopReason"`
}

// Conclude works out the result of a debate whose last round has closed. It
// calls no model, and gives the same result for the same log.
func Conclude(spec Spec, t *Transcript) Result {
	result := Result{StopReason: t.stop}
	if spec.open() {
		result.Verdict, result.Voting = answerOf(spec, t)
	} else {
		result.Verdict, result.Voting = outcomeOf(spec, t)
	}
	verdict := &result.Verdict
	verdict.Simulated = t.simulated
	verdict.DegradedBecause = shortcomings(spec.Council, t)
	verdict.Degraded = len(verdict.DegradedBecause) > 0
	if t.ruling != nil {
		verdict.Explanation = t.ruling.Explanation
		raw, _ := run.Encode(t.ruling) // it was decoded from JSON
		verdict.RawJSON = string(raw)
	}
	return result
}

func outcomeOf(spec Spec, t *Transcript) (council.Verdict, council.Voting) {
	c := spec.Council
	decision := c.Decide(t.ballots(c, len(t.Rounds)), nil)
	verdict := council.Verdict{
		Recommendation: string(decision.Outcome),
		Disposition:    c.Outcomes.Disposition(decision.Outcome),
		HeldBecause:    strings.Join(decision.HeldBecause, "; "),
	}
	reasons := []string{"First choices: " + firstChoices(decision.Voting) + "."}
	for _, speech := range t.finalists(c) {
		if turn := speech.Answer; turn.vote() == decision.Voting.Winner {
			reasons = append(reasons, fmt.Sprintf("%s: %s", speech.Role, cmp.Or(turn.Reason, turn.Argument)))
		}
	}
	verdict.Rationale = strings.Join(reasons, "\n")
	return verdict, decision.Voting
}

func answerOf(spec Spec, t *Transcript) (council.Verdict, council.Voting) {
	voting, leaders := countRankings(spec.Council, t)
	var ruling Ruling
	if t.ruling != nil {
		ruling = *t.ruling
	}
	voting.Winner = cmp.Or(ruling.Winner, leaders[spec.random(rankingStep).IntN(len(leaders))])

	var verdict council.Verdict
	verdict.Recommendation = cmp.Or(ruling.Answer, t.turns[len(t.Rounds)][council.Role(voting.Winner)].Answer.Argument)
	switch {
	case voting.TotalVotes == 0:
		verdict.Rationale = fmt.Sprintf("The answer of %s was the only one.", voting.Winner)
	case len(leaders) > 1:
		verdict.Rationale = fmt.Sprintf("The answer of %s was drawn by lot from a tie between %s.", voting.Winner, council.Join(leaders))
	default:
		verdict.Rationale = fmt.Sprintf("The members ranked the answer of %s highest. First choices: %s.", voting.Winner, firstChoices(voting))
	}
	return verdict, voting
}

// shortcomings name each seat that missed a round or the ranking, and its last cause.
func shortcomings(c council.Council, t *Transcript) []string {
	var found []string
	for _, role := range c.Roles() {
		var missed []string
		var cause string
		for round := 1; round <= len(t.Rounds); round++ {
			if speech := t.turns[round][role]; speech.Error != "" {
				missed, cause = append(missed, fmt.Sprintf("round %d", round)), speech.Error
			}
		}
		if speech := t.rankings[role]; speech.Error != "" {
			missed, cause = append(missed, "the ranking"), speech.Error
		}
		if len(missed) > 0 {
			found = append(found, fmt.Sprintf("%s missed %s (%s)", role, strings.Join(missed, ", "), cause))
		}
	}
	return found
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

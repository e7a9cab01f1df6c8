package debate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/council"
	"delibera/internal/run"
)

// A Result is the data of the entry that completes a debate.
type Result struct {
	Verdict    council.Verdict `json:"verdict"`
	Voting     council.Voting  `json:"voting"`
	StopReason StopReason      `json:"stopReason"`
	Warnings   []string        `json:"warnings,omitempty"`
	// Digest is the SHA-256 of the rounds and the rest of the result.
	Digest string `json:"digest,omitempty"`
}

func (r Result) sealed(t *Transcript) Result {
	r.Digest = run.Digest(struct {
		Rounds []Round
		Result Result
	}{t.Rounds, r})
	return r
}

// Conclude works out the result of a debate whose last round has closed. It
// calls no model, and gives the same result for the same log.
func Conclude(spec Spec, t *Transcript) Result { return newBrief(spec).conclude(t).sealed(t) }

// Replay rebuilds a debate's result from its spec and its log, and looks at no
// result that the log holds.
func Replay(storedSpec json.RawMessage, entries []run.Entry) (Result, error) {
	spec, err := DecodeSpec(storedSpec)
	if err != nil {
		return Result{}, err
	}
	t, err := Read(entries)
	if err != nil {
		return Result{}, err
	}
	if t.stop == "" {
		return Result{}, errors.New("the log ends before the last round does")
	}
	return Conclude(spec, t), nil
}

func (b *brief) conclude(t *Transcript) Result {
	c := b.spec.Council
	result := Result{StopReason: t.stop, Warnings: t.retrievalWarnings()}
	findings, coverage := t.findings(c), b.coverage(t)
	if b.spec.open() {
		result.Verdict, result.Voting = answerOf(b.spec, t)
	} else {
		result.Verdict, result.Voting = outcomeOf(c, t, doubts(t, findings, coverage))
	}
	verdict := &result.Verdict
	verdict.Findings, verdict.Coverage, verdict.Dissent = findings, coverage, t.dissent(c, result.Voting.Winner)
	verdict.Simulated, verdict.Citations = t.simulated, t.citations(c, findings)
	verdict.DegradedBecause = shortcomings(b.spec, t, coverage)
	verdict.Degraded = len(verdict.DegradedBecause) > 0
	if t.Decision.Answer != "" {
		verdict.Approval = &council.Approval{Decision: string(t.Decision.Answer), Note: t.Decision.Note}
	}
	if t.ruling != nil {
		verdict.Explanation = t.ruling.Explanation
		raw, _ := run.Encode(t.ruling) // it was decoded from JSON
		verdict.RawJSON = cmp.Or(string(t.output), string(raw))
	}
	return result
}

// doubts are the reasons, outside the ballots, why nothing may be approved. A
// person at the gate can waive a Blocker, but cannot have unread input read.
func doubts(t *Transcript, findings []council.Finding, coverage council.Coverage) []string {
	var doubts, blockers []string
	if !coverage.Complete {
		doubts = append(doubts, "part of the input was not read by a quorum")
	}
	for _, f := range findings {
		if f.Blocks() {
			blockers = append(blockers, fmt.Sprintf("%s at %s", f.ID, f.Location))
		}
	}
	if len(blockers) > 0 && t.Decision.Answer == "" {
		doubts = append(doubts, "a verified Blocker is still upheld: "+strings.Join(blockers, ", "))
	}
	return doubts
}

func outcomeOf(c council.Council, t *Transcript, doubts []string) (council.Verdict, council.Voting) {
	decision := c.Decide(t.ballots(c, len(t.Rounds)), doubts)
	if t.rejected() {
		decision.Outcome, decision.HeldBecause = c.Outcomes.Hold(), []string{"it was rejected at the approval gate"}
	}
	verdict := council.Verdict{
		Recommendation: string(decision.Outcome),
		Disposition:    c.Outcomes.Disposition(decision.Outcome),
		HeldBecause:    strings.Join(decision.HeldBecause, "; "),
		FirstVote:      t.Rounds[0].Voting,
	}
	for _, round := range t.Rounds {
		verdict.Moves = append(verdict.Moves, t.moves(c, round.RoundNumber)...)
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
	case len(voting.Tally) == 1:
		verdict.Rationale = fmt.Sprintf("The answer of %s was the only one.", voting.Winner)
	case len(leaders) > 1:
		verdict.Rationale = fmt.Sprintf("The answer of %s was drawn by lot from a tie between %s.", voting.Winner, council.Join(leaders))
	default:
		verdict.Rationale = fmt.Sprintf("The members ranked the answer of %s highest. First choices: %s.", voting.Winner, firstChoices(voting))
	}
	return verdict, voting
}

// shortcomings name first each seat that missed a round, the ranking or some of
// the input, with its last cause.
func shortcomings(spec Spec, t *Transcript, coverage council.Coverage) []string {
	var found []string
	for _, role := range spec.Council.Roles() {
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
		if i := slices.IndexFunc(coverage.Gaps, func(g council.Gap) bool { return g.Role == role }); i >= 0 && t.hasSpoken(role) {
			missed, cause = append(missed, "part of the input"), coverage.Gaps[i].Reason
		}
		if len(missed) > 0 {
			found = append(found, fmt.Sprintf("%s missed %s (%s)", role, strings.Join(missed, ", "), cause))
		}
	}
	if t.stop == StopBudget {
		found = append(found, fmt.Sprintf("the budget of %d tokens ended the debate after round %d of %d", spec.TokenBudget, len(t.Rounds), spec.Rounds))
	}
	return found
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

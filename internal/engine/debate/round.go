package debate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A StopReason says why a round was the last.
type StopReason string

// The reasons to stop.
const (
	StopMaxRounds StopReason = "MaxRounds"
	// StopConverged is a round that left nothing to debate. See [sitting.settles].
	StopConverged StopReason = "Converged"
	// StopBudget is a budget that could not pay for another round.
	StopBudget StopReason = "TokenBudget"
)

// A closing is the entry that closes a round. It repeats none of the round's
// text, and holds enough that the log can be read without the spec.
type closing struct {
	Roles       []council.Role   `json:"roles"`
	Strategy    council.Strategy `json:"strategy"`
	Phase       string           `json:"phase"`
	TotalRounds int              `json:"totalRounds"`
	Summary     string           `json:"summary"`
	Voting      *council.Voting  `json:"voting,omitempty"`
	Stop        StopReason       `json:"stop,omitempty"`
	// FindingIDs has the finding of each claim, in the order of [Transcript.raisedIn].
	FindingIDs []council.FindingID `json:"findingIds,omitempty"`
}

func roundStep(round int) run.Step { return run.Step(fmt.Sprintf("round/%d", round)) }

func (s *sitting) holdRounds(ctx context.Context) error {
	for s.record.stop == "" {
		round := len(s.record.Rounds) + 1
		if err := s.retrieve(ctx, round); err != nil {
			return err
		}
		err := s.everySeat(func(seat council.Seat) error { return s.takeTurn(ctx, seat, round) })
		if err != nil {
			return err
		}
		if err := s.closeRound(ctx, round); err != nil {
			return err
		}
	}
	return nil
}

func (s *sitting) closeRound(ctx context.Context, round int) error {
	c := s.spec.Council
	if err := checkQuorum(c, fmt.Sprintf("round %d", round), s.record.turns[round]); err != nil {
		return err
	}
	closed := closing{Roles: c.Roles(), Strategy: s.spec.Strategy, Phase: s.spec.phase(round).Name, TotalRounds: s.spec.Rounds}
	if !s.spec.open() {
		voting := c.Decide(s.record.ballots(c, round), council.Evidence{}).Voting
		closed.Voting = &voting
	}
	claims := s.record.raisedIn(round, closed.Roles)
	closed.FindingIDs = s.record.pool.identify(claims)
	next := s.record.pool.after(roundOfClaims{closed.Roles, s.record.turns[round], claims, closed.FindingIDs})
	closed.Summary = s.summarise(round, closed.Voting, next)
	switch {
	case round >= s.spec.Rounds:
		closed.Stop = StopMaxRounds
	case s.spec.EarlyStop && !s.spec.open() && s.settles(round, next):
		closed.Stop = StopConverged
	case !s.affordsAnother(round, next):
		closed.Stop = StopBudget
	}
	if err := run.Record(ctx, s.journal, modelstep.Entry(TypeRound, roundStep(round), round, llm.Bill{}), closed); err != nil {
		return err
	}
	return s.catchUp()
}

// settles reports whether a round, which leaves the pool as next, gives the members
// nothing to debate. The blind round does so if every seat chose the same approving
// outcome and nothing above Minor was raised, and a later one if it changed nothing.
func (s *sitting) settles(round int, next pool) bool {
	c := s.spec.Council
	if round > 1 {
		return s.record.votesStood(c, round) && next.equal(s.record.pool)
	}
	first := s.record.turns[round][c.Seats[0].Role].Answer.vote()
	return c.Outcomes.Disposition(first) == council.Approving &&
		!slices.ContainsFunc(c.Roles(), func(role council.Role) bool { return s.record.turns[round][role].Answer.vote() != first }) &&
		!slices.ContainsFunc(next, func(f pooled) bool { return f.severity().GraverThan(council.Minor) })
}

// summarise is the chair's record of a round. Code writes it, so it is true.
func (s *sitting) summarise(round int, voting *council.Voting, next pool) string {
	c := s.spec.Council
	var notes []string
	if missing := absent(c, s.record.turns[round]); len(missing) > 0 {
		notes = append(notes, "Missing: "+council.Join(missing)+".")
	}
	if added := len(next) - len(s.record.pool); added > 0 {
		notes = append(notes, count(added, "new finding")+".")
	}
	for i, before := range s.record.pool {
		if change := describeChange(c, before, next[i]); change != "" {
			notes = append(notes, change)
		}
	}
	if voting == nil {
		return strings.Join(append(notes, fmt.Sprintf("%d of %d seats answered.", len(s.record.present(c, round)), len(c.Seats))), " ")
	}
	notes = append(notes, "First choices: "+firstChoices(*voting)+".")
	moves := s.record.moves(c, round)
	for _, m := range moves {
		notes = append(notes, fmt.Sprintf("%s moved from %s to %s.", m.Role, m.From, m.To))
	}
	if round > 1 && len(moves) == 0 {
		notes = append(notes, "Nobody moved.")
	}
	return strings.Join(notes, " ")
}

func describeChange(c council.Council, before, after pooled) string {
	switch {
	case before.sameAs != "":
		return ""
	case after.sameAs != "":
		return fmt.Sprintf("%s is merged into %s.", after.id, after.sameAs)
	}
	if status := after.standing(c).Status; status != before.standing(c).Status {
		return fmt.Sprintf("%s is now %s.", after.id, status)
	}
	return ""
}

func firstChoices(voting council.Voting) string {
	var counts []string
	for _, count := range voting.Tally {
		if count.Votes > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", count.Candidate, count.Votes))
		}
	}
	return strings.Join(counts, ", ")
}

// absent lists the seats that abstained.
func absent[T any](c council.Council, speeches map[council.Role]Speech[T]) []council.Role {
	var roles []council.Role
	for _, role := range c.Roles() {
		if speeches[role].Error != "" {
			roles = append(roles, role)
		}
	}
	return roles
}

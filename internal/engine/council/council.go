// Package council holds the rules by which a council decides: who sits on it,
// what it may choose, how ballots are counted and what a verdict says. It imports
// nothing of this module.
package council

import (
	"fmt"
	"slices"
	"strings"
)

// Limits on a council, however it was described.
const (
	MaxSeats     = 16
	MaxRounds    = 20
	MaxOutcomes  = 16
	MaxNameChars = 200
	MaxWeight    = 1_000_000
)

// A Council is a set of seats and the way they reach a verdict.
type Council struct {
	// Brief tells every member what the council is for and what good work is.
	Brief    string   `json:"brief,omitempty"`
	Seats    []Seat   `json:"seats"`
	Outcomes Outcomes `json:"outcomes,omitempty"`
	Voting   Method   `json:"voting"`
	// Chair is nil for a council whose verdict is written by code.
	Chair *Chair `json:"chair,omitempty"`
}

// A Role names a seat. It is unique within a council, in any letter case.
type Role string

// Chairman is the role under which the chair speaks. No seat may take it.
const Chairman Role = "Chairman"

// A Seat is one member of a council.
type Seat struct {
	Role    Role    `json:"role"`
	Persona string  `json:"persona,omitempty"`
	Weight  float64 `json:"weight"`
}

// A Chair explains the outcome. It has no vote, but can hold an approval.
type Chair struct {
	Persona string `json:"persona,omitempty"`
	// Opening is read to every member before the first round.
	Opening string `json:"opening,omitempty"`
}

// Quorum is the fewest seats that can decide: more than half.
func (c Council) Quorum() int { return len(c.Seats)/2 + 1 }

// Roles lists the seats' roles in order.
func (c Council) Roles() []Role {
	roles := make([]Role, len(c.Seats))
	for i, seat := range c.Seats {
		roles[i] = seat.Role
	}
	return roles
}

// A Strategy names the phases that a debate goes through.
type Strategy string

// The strategies.
const (
	Standard  Strategy = "StandardDebate"
	Critique  Strategy = "CritiqueDebate"
	Consensus Strategy = "ConsensusDebate"
)

// ParseStrategy reads a strategy in any letter case, with or without "Debate".
func ParseStrategy(s string) (Strategy, error) {
	return parseWithSuffix(s, "Debate", Standard, Critique, Consensus)
}

// A Method is a way of counting ballots.
type Method string

// The methods.
const (
	Majority Method = "Majority"
	Borda    Method = "BordaCount"
	Weighted Method = "Weighted"
)

// ParseMethod reads a method in any letter case. Borda stands for BordaCount.
func ParseMethod(s string) (Method, error) {
	return parseWithSuffix(s, "Count", Majority, Borda, Weighted)
}

// Match finds s among the valid names, ignoring letter case and surrounding
// space. Its error lists them.
func Match[T ~string](s string, valid ...T) (T, error) {
	i := slices.IndexFunc(valid, func(v T) bool { return strings.EqualFold(string(v), strings.TrimSpace(s)) })
	if i < 0 {
		return "", fmt.Errorf("%.60q is not one of %s", s, Join(valid))
	}
	return valid[i], nil
}

// Join lists names with commas between them.
func Join[T ~string](names []T) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

func parseWithSuffix[T ~string](s, suffix string, valid ...T) (T, error) {
	if v, err := Match(strings.TrimSpace(s)+suffix, valid...); err == nil {
		return v, nil
	}
	return Match(s, valid...)
}

package council

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Flaw is one reason why a council is invalid.
type Flaw struct {
	// Field is a path such as "members[2].role", in the names that templates
	// and scenarios use.
	Field   string
	Message string
}

// Flaws collects what is wrong with a council, so that all of it is reported at once.
type Flaws []Flaw

// Note adds a flaw, unless err is nil.
func (f *Flaws) Note(field string, err error) {
	if err != nil {
		*f = append(*f, Flaw{Field: field, Message: err.Error()})
	}
}

// Flaws lists everything wrong with the council.
func (c Council) Flaws() Flaws {
	var flaws Flaws
	if len(c.Seats) == 0 || len(c.Seats) > MaxSeats {
		flaws.Note("members", fmt.Errorf("a council has 1 to %d members, not %d", MaxSeats, len(c.Seats)))
		return flaws
	}
	roles := names{strings.ToLower(string(Chairman)): true}
	for i, seat := range c.Seats {
		flaws.Note(fmt.Sprintf("members[%d].role", i), roles.take(string(seat.Role)))
		flaws.Note(fmt.Sprintf("members[%d].weight", i), CheckWeight(seat.Weight))
	}
	if len(c.Outcomes) == 0 {
		return flaws
	}
	if len(c.Outcomes) < 2 || len(c.Outcomes) > MaxOutcomes {
		flaws.Note("outcomes", fmt.Errorf("give 2 to %d outcomes, or none for an open question", MaxOutcomes))
		return flaws
	}
	outcomes := names{}
	for i, outcome := range c.Outcomes {
		flaws.Note(fmt.Sprintf("outcomes[%d].name", i), outcomes.take(string(outcome.Name)))
	}
	if c.Outcomes.FirstHolding() == "" {
		flaws.Note("outcomes", errors.New("one outcome must be Holding: ties and unearned approvals fall to it"))
	}
	return flaws
}

// CheckWeight reports whether a seat may have the weight.
func CheckWeight(weight float64) error {
	if weight > 0 && weight <= MaxWeight {
		return nil
	}
	return fmt.Errorf("a weight is above 0 and at most %d, not %v", MaxWeight, weight)
}

// CheckRounds reports whether a debate may have that many rounds.
func CheckRounds(rounds int) error {
	if rounds >= 1 && rounds <= MaxRounds {
		return nil
	}
	return fmt.Errorf("a debate has 1 to %d rounds, not %d", MaxRounds, rounds)
}

// CheckTemperature reports whether members may be sampled at the temperature.
func CheckTemperature(temperature float64) error {
	if temperature >= 0 && temperature <= 2 {
		return nil
	}
	return fmt.Errorf("a temperature is from 0 to 2, not %v", temperature)
}

// names are those already in use, in lower case.
type names map[string]bool

func (n names) take(name string) error {
	key := strings.ToLower(name)
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name is required")
	case utf8.RuneCountInString(name) > MaxNameChars:
		return fmt.Errorf("a name has at most %d characters", MaxNameChars)
	case strings.ContainsFunc(name, unicode.IsControl):
		return errors.New("a name is one line, without control characters")
	case n[key]:
		return fmt.Errorf("the name %q is taken", name)
	}
	n[key] = true
	return nil
}

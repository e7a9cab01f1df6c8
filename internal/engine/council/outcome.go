package council

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Choice is what a ballot can rank: an outcome's name or, in a council with
// no outcomes, the role whose answer is meant.
type Choice string

// A Disposition is what an outcome means to a gate.
type Disposition string

// The dispositions.
const (
	Approving Disposition = "Approving"
	Holding   Disposition = "Holding"
	Rejecting Disposition = "Rejecting"
)

// An Outcome is one verdict that a council can reach.
type Outcome struct {
	Name        Choice      `json:"name"`
	Disposition Disposition `json:"disposition"`
	// Meaning tells members when to choose it.
	Meaning string `json:"meaning,omitempty"`
	// Tolerates is empty for the default. See [Outcomes.Tolerance].
	Tolerates Severity `json:"tolerates,omitempty"`
}

// ParseOutcome reads an outcome as a template or a scenario gives it. Its flaws
// name their fields as in "outcomes[2].tolerates", for the outcome at index 2.
func ParseOutcome(index int, name, disposition, meaning, tolerates string) (Outcome, Flaws) {
	var flaws Flaws
	at := fmt.Sprintf("outcomes[%d].", index)
	o := Outcome{Name: Choice(strings.TrimSpace(name)), Meaning: strings.TrimSpace(meaning)}
	var err error
	o.Disposition, err = Match(disposition, Approving, Holding, Rejecting)
	flaws.Note(at+"disposition", err)
	switch tolerates = strings.TrimSpace(tolerates); {
	case tolerates == "":
	case strings.EqualFold(tolerates, string(Blocker)):
		flaws.Note(at+"tolerates", errors.New("no outcome can tolerate a Blocker: give Major, Minor or Nitpick"))
	case o.Disposition == Holding || o.Disposition == Rejecting:
		flaws.Note(at+"tolerates", errors.New("only an Approving outcome tolerates findings"))
	default:
		o.Tolerates, err = Match(tolerates, Major, Minor, Nitpick)
		flaws.Note(at+"tolerates", err)
	}
	return o, flaws
}

// Outcomes are a council's choices. Of two with the same disposition, the
// later is the more cautious. A council with none answers an open question.
type Outcomes []Outcome

// Names lists the outcomes in order.
func (o Outcomes) Names() []Choice {
	names := make([]Choice, len(o))
	for i, outcome := range o {
		names[i] = outcome.Name
	}
	return names
}

// Disposition is that of the named outcome, or empty if there is none.
func (o Outcomes) Disposition(name Choice) Disposition {
	return o.first(func(outcome Outcome) bool { return outcome.Name == name }).Disposition
}

// Tolerance is the gravest finding that the named outcome can stand beside when
// more than half the council backs that finding. Unless the outcome says, the
// names that mean "as it is" tolerate Minor, and all others Major.
func (o Outcomes) Tolerance(name Choice) Severity {
	if given := o.first(func(outcome Outcome) bool { return outcome.Name == name }).Tolerates; given != "" {
		return given
	}
	if _, err := Match(string(name), "Merge", "Approve", "Approved", "SignAsIs", "Adopt"); err == nil {
		return Minor
	}
	return Major
}

// FirstHolding is the outcome of a verdict that is held: the first with the
// disposition [Holding].
func (o Outcomes) FirstHolding() Choice {
	return o.first(func(outcome Outcome) bool { return outcome.Disposition == Holding }).Name
}

func (o Outcomes) first(match func(Outcome) bool) Outcome {
	if i := slices.IndexFunc(o, match); i >= 0 {
		return o[i]
	}
	return Outcome{}
}

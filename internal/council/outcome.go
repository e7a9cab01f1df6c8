package council

import "slices"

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

// Hold is where a verdict falls when it cannot be anything else: the first
// holding outcome.
func (o Outcomes) Hold() Choice {
	return o.first(func(outcome Outcome) bool { return outcome.Disposition == Holding }).Name
}

func (o Outcomes) first(match func(Outcome) bool) Outcome {
	if i := slices.IndexFunc(o, match); i >= 0 {
		return o[i]
	}
	return Outcome{}
}

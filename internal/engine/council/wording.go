package council

import (
	"fmt"
	"slices"
	"strings"
)

// Title names a finding and says where it stands, in the words that every output
// uses: "F1 Blocker (Open, blocking)". One that has ended leads with its status,
// as in "F2 Withdrawn (was Blocker)", so that it cannot be skimmed as a live one.
func (f Finding) Title() string {
	name := string(f.Severity)
	var marks []string
	switch {
	case f.Ended():
		name, marks = string(f.Status), []string{"was " + name}
	case f.Status != "":
		marks = []string{string(f.Status)}
	}
	if f.Blocks() {
		marks = append(marks, "blocking")
	}
	if !f.Verified {
		marks = append(marks, "unverified")
	}
	if len(marks) == 0 {
		return fmt.Sprintf("%s %s", f.ID, name)
	}
	return fmt.Sprintf("%s %s (%s)", f.ID, name, strings.Join(marks, ", "))
}

// Place is where a claim points, for a reader. It is empty if the claim is not verified.
func (c Claim) Place() string {
	switch {
	case !c.Verified:
		return ""
	case c.Quote == "":
		return c.Location.String() + " (whole file)"
	default:
		return c.Location.String()
	}
}

// TitleAndPlace names a finding, and says where it is if that is known.
func (f Finding) TitleAndPlace() string {
	if place := f.Place(); place != "" {
		return f.Title() + " at " + place
	}
	return f.Title()
}

// Sides is a sentence that names the seats on each side of a finding.
func (f Finding) Sides() string {
	text := "Raised by " + Join(f.RaisedBy)
	add := func(verb string, roles []Role) {
		if len(roles) > 0 {
			text += "; " + verb + " by " + Join(roles)
		}
	}
	add("supported", f.SupportedBy)
	add("challenged", f.ChallengedBy)
	add("withdrawn", f.WithdrawnBy)
	return text + "."
}

// FirstChoices lists the candidates that got any, as in "Merge 3, Reject 2".
func (v Voting) FirstChoices() string {
	var counts []string
	for _, count := range v.Tally {
		if count.Votes > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", count.Candidate, count.Votes))
		}
	}
	return strings.Join(counts, ", ")
}

// LiveFindings are the findings that have not ended, verified or not.
func (v Verdict) LiveFindings() []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), Finding.Ended)
}

// EndedFindings are those that were withdrawn, refuted or waived.
func (v Verdict) EndedFindings() []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return !f.Ended() })
}

// UnsortedBinaries are the binaries of a verdict that the first engine stored.
// It did not sort them into unread and skipped, and a reader must still see them.
func (c Coverage) UnsortedBinaries() []string {
	if len(c.Unread)+len(c.Skipped) > 0 {
		return nil
	}
	return c.Binaries
}

package council

import (
	"cmp"
	"slices"
	"strconv"
)

// A Severity grades a finding.
type Severity string

// The severities.
const (
	Blocker Severity = "Blocker"
	Major   Severity = "Major"
	Minor   Severity = "Minor"
	Nitpick Severity = "Nitpick"
)

// Severities lists them, gravest first.
func Severities() []Severity { return []Severity{Blocker, Major, Minor, Nitpick} }

// Compare is negative if s is graver than other.
func (s Severity) Compare(other Severity) int {
	return cmp.Compare(slices.Index(Severities(), s), slices.Index(Severities(), other))
}

// A Claim is a problem as one member put it, with what code found of its quote.
type Claim struct {
	Severity    Severity `json:"severity"`
	Description string   `json:"description"`
	Quote       string   `json:"quote"`
	Suggestion  string   `json:"suggestion,omitempty"`
	// Verified says that the quoted text exists, not that the claim is right.
	Verified bool     `json:"verified"`
	Location Location `json:"location,omitzero"`
}

// A Location is where code found a quote. No model has a say in it.
type Location struct {
	// Path is a file of a diff, or else the name of a piece of the input.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitzero"`
	// Removed marks text that a diff takes out. Line is where it was.
	Removed bool `json:"removed,omitzero"`
	// DocumentID marks text from a corpus. Path is then the document's title.
	DocumentID string `json:"documentId,omitempty"`
	Page       int    `json:"page,omitzero"`
}

// A Citation is a quote that code found in a passage from a corpus.
type Citation struct {
	DocumentID string `json:"documentId"`
	Title      string `json:"title"`
	Quote      string `json:"quote"`
	Line       int    `json:"line"`
	Page       int    `json:"page,omitzero"`
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.Path
	}
	return l.Path + ":" + strconv.Itoa(l.Line)
}

// A Finding is the claims that members made about one place, merged.
type Finding struct {
	ID string `json:"id"`
	// Claim is the gravest of them, and Also describes the others.
	Claim
	Also         []string `json:"also,omitempty"`
	RaisedBy     []Role   `json:"raisedBy"`
	SupportedBy  []Role   `json:"supportedBy,omitempty"`
	ChallengedBy []Role   `json:"challengedBy,omitempty"`
	// UpheldBy are the seats that still held it to be a Blocker at the end.
	UpheldBy []Role `json:"upheldBy,omitempty"`
}

// Blocks reports whether the finding stands in the way of approval.
func (f Finding) Blocks() bool { return f.Verified && len(f.UpheldBy) > 0 }

// Verified selects the findings whose quotes were found, or those whose were not.
func Verified(verified bool, findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Verified != verified })
}

// Coverage says how much of the input was read.
type Coverage struct {
	// Complete says that every part was read by a quorum.
	Complete bool  `json:"complete"`
	Gaps     []Gap `json:"gaps"`
	// Binaries are the files of a diff that hold no text. They are not gaps.
	Binaries []string `json:"binaries,omitempty"`
}

// A Gap is a stretch of the input that one seat did not read.
type Gap struct {
	Role   Role   `json:"role"`
	Missed string `json:"missed"`
	Bytes  int    `json:"bytes"`
	Reason string `json:"reason"`
}

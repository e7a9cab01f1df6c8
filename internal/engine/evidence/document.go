// Package evidence handles what a council is given to read. It parses diffs, splits a
// long input into parts, lists the changes that no model can see, and checks quotes:
// see [Source.Find]. Of this module it imports only text.
package evidence

// A Document is one named piece of a debate's input.
type Document struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Pages has the offset in Text at which each page starts, if the document has pages.
	Pages []int `json:"pages,omitempty"`
	// Unread and Skipped name the parts of a file that Text lacks: see [Source.Omissions].
	Unread  []string `json:"unread,omitempty"`
	Skipped []string `json:"skipped,omitempty"`
}

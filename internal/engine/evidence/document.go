// Package evidence handles what a council is given to read. It is a leaf, and
// imports nothing of this module.
package evidence

// A Document is one named piece of a debate's input.
type Document struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

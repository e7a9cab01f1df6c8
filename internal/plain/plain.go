// Package plain keeps users' and models' text from acting on a terminal. It is
// a leaf, and imports nothing of this module.
package plain

import (
	"strings"
	"unicode"
)

// Text removes control characters, other than new lines and tabs, and the marks
// that reorder text. An escape sequence is left as its harmless tail.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

// Line is the start of [Text] on one line of at most limit characters.
func Line(s string, limit int) string {
	line := []rune(strings.Join(strings.Fields(Text(s)), " "))
	if len(line) <= limit {
		return string(line)
	}
	return strings.TrimSpace(string(line[:limit-1])) + "…"
}

// Package plain makes text for people to read. Above all, it keeps users' and models'
// text from acting on a terminal. It imports nothing of this module.
package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// sequence matches the escape sequences that set colours, move the cursor, or
// set a title or a link. Any other loses its ESC, which leaves it harmless.
var sequence = regexp.MustCompile(`(\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)`)

// Text removes escape sequences, control characters other than new lines and
// tabs, and the marks that reorder text.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, sequence.ReplaceAllString(s, ""))
}

// Line is the start of [Text] on one line of at most limit characters.
func Line(s string, limit int) string {
	line := []rune(strings.Join(strings.Fields(Text(s)), " "))
	if len(line) <= limit {
		return string(line)
	}
	return strings.TrimSpace(string(line[:limit-1])) + "…"
}

// Count is a number with its noun, as in "1 seat" and "2 seats".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

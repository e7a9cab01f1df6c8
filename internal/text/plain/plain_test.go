package plain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/text/plain"
)

func TestTextCannotActOnATerminal(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ text, want string }{
		"colour":                 {"\x1b[31mred", "red"},
		"a window title":         {"\x1b]0;title\a", ""},
		"a one-character escape": {"\u009b2J", ""},
		"a raw escape byte":      {"\x9b2J", "\ufffd2J"},
		"overwriting":            {"Reject\rMerge\b\x7f\x00", "RejectMerge"},
		"reordering":             {"a\u202eb\u2066c\u200f", "abc"},
		"CRLF":                   {"a\r\nb\r\n", "a\nb\n"},
	} {
		assert.Equal(t, tc.want, plain.Text(tc.text), name)
	}
}

func TestTextKeepsLayoutAndEveryScript(t *testing.T) {
	t.Parallel()
	const text = "\tnaïve 日本語\n\nשלום می\u200cروم 👩\u200d💻 <b>&"
	assert.Equal(t, text, plain.Text(text))
}

func TestLineIsOneLineWithinItsLimitInCharacters(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                  "",
		" a\r\n\tb\u2028c ": "a b c",
		"日本語です":             "日本語です",
		"日本語ですね":            "日本語で…",
		"abc def":           "abc…",
		"\x1b\x1babcde":     "abcde",
	} {
		assert.Equal(t, want, plain.Line(text, 5), "%q", text)
	}
}

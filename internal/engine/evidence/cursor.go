package evidence

import (
	"regexp"
	"strings"
)

const bom = "\uFEFF"

var commitStart = regexp.MustCompile(`^(?:From|commit) [0-9a-f]{40}`)

// A cursor stands at the start of a line of one document.
type cursor struct {
	text   string // the input up to the document's end
	line   string // without its line end
	pos    int
	end    int // where the next line starts
	number int // within the document
}

func (c cursor) done() bool { return c.pos >= len(c.text) }

func (c cursor) has(prefix string) bool { return strings.HasPrefix(c.line, prefix) }

func (c cursor) next() cursor {
	text, _, _ := strings.Cut(c.text[c.end:], "\n")
	return cursor{
		text:   c.text,
		line:   strings.TrimPrefix(strings.TrimRight(text, "\r"), bom),
		pos:    c.end,
		end:    min(c.end+len(text)+1, len(c.text)),
		number: c.number + 1,
	}
}

// atNames reports whether c is at a "---" line with a "+++" line under it.
func (c cursor) atNames() bool { return c.has("--- ") && c.next().has("+++ ") }

func (c cursor) atCommit() bool {
	return (c.has("From ") || c.has("commit ")) && commitStart.MatchString(c.line)
}

// atBlankEnd reports whether only white space is left of the document.
func (c cursor) atBlankEnd() bool { return strings.TrimLeftFunc(c.text[c.pos:], isSpace) == "" }

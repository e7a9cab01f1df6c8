package evidence

import (
	"regexp"
	"strconv"
	"strings"
)

// defaultContext is how many unchanged lines a diff shows around a change unless
// it is told otherwise.
const defaultContext = 3

var hunkStart = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)

// A numberedHunk has the counts that its @@ line gives, and those of the lines under it.
type numberedHunk struct {
	first              line // the numbers of its first line
	oldCount, newCount int
	body, end          cursor

	added, removed, unchanged int
	leading, trailing         int // the unchanged lines before the first change and after the last
}

// readHunk reads the hunk whose @@ line is at c, if that line gives numbers.
func readHunk(c cursor) (numberedHunk, bool) {
	m := hunkStart.FindStringSubmatch(c.line)
	if m == nil {
		return numberedHunk{}, false
	}
	h := numberedHunk{
		first:    line{old: max(number(m[1]), 1), number: number(m[3])},
		oldCount: number(m[2]), newCount: number(m[4]),
		body: c.next(),
	}
	if h.newCount == 0 || h.first.number == 0 {
		h.first.number++ // an empty range is named by the line before it
	}
	return h.withBody(), true
}

// number reads a number of an @@ line, where 1 may be left out.
func number(digits string) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return 1
}

// withBody counts the hunk's lines and finds its end. People edit hunks and
// leave the counts of lines wrong, so the shape of the lines decides, and the
// counts settle only what the shape leaves open.
func (h numberedHunk) withBody() numberedHunk {
	var counted *numberedHunk // the hunk up to an empty line at which the counts ran out
	for h.end = h.body; !h.end.done(); h.end = h.end.next() {
		if h.atNextPart() {
			return h
		}
		if h.end.line == "" && h.spent() {
			counted = new(h)
		}
		if !h.count(h.end.line) {
			break
		}
	}
	if counted != nil {
		return *counted
	}
	return h
}

// count adds a line to the counts, and reports whether it has the shape of a hunk's line.
func (h *numberedHunk) count(text string) bool {
	switch {
	case text == "" || text[0] == ' ':
		h.unchanged++
		if h.changed() {
			h.trailing++
		} else {
			h.leading++
		}
	case text[0] == '-':
		h.removed, h.trailing = h.removed+1, 0
	case text[0] == '+':
		h.added, h.trailing = h.added+1, 0
	default:
		return text[0] == '\\'
	}
	return true
}

func (h *numberedHunk) changed() bool { return h.added+h.removed > 0 }

// shortfall is how many lines of each side are announced and not there.
func (h *numberedHunk) shortfall() (before, after int) {
	return h.oldCount - h.unchanged - h.removed, h.newCount - h.unchanged - h.added
}

func (h *numberedHunk) spent() bool {
	before, after := h.shortfall()
	return before == 0 && after == 0
}

// atNextPart reports whether the line at h.end begins something else, even
// though it may have the shape of a hunk's line.
func (h *numberedHunk) atNextPart() bool {
	c := h.end
	if c.has("@@") || c.has("diff ") || c.atSignature(h.spent()) {
		return true
	}
	if h.spent() && (c.atNames() || c.atBrokenHeader()) {
		return true
	}
	before, after := h.shortfall()
	return c.atNames() && c.next().next().has("@@") && (before != 1 || after != 1)
}

// isCut reports whether lines are missing. Editors and shells trim blank lines
// from the end of a text, so a shortfall that could be just such lines of
// context is no cut.
func (h *numberedHunk) isCut() bool {
	before, after := h.shortfall()
	if before <= 0 && after <= 0 {
		return false
	}
	context := h.leading
	if h.first.number == 1 {
		context = max(context, defaultContext) // the top of the file left no room for more
	}
	trimmed := before == after && h.changed() && h.trailing+before <= context && h.end.atBlankEnd()
	return !trimmed
}

// atSignature reports whether c is at the "-- " that ends a mail, above git's version.
// The removal of a line "- " looks the same.
func (c cursor) atSignature(spent bool) bool {
	if c.line != "-- " && c.line != "--" {
		return false
	}
	below := c.next().line
	return spent && c.line == "-- " || below != "" && '0' <= below[0] && below[0] <= '9'
}

// looseEnd finds the end of a hunk that has no counts to go by.
func looseEnd(c cursor) cursor {
	for !c.done() && !c.has("@@") && !c.has("```") && !c.atFile() && !c.atCommit() && !c.atSureNotice() {
		c = c.next()
	}
	return c
}

// side is the text of the hunk without its markers and the lines marked skip.
func (h *numberedHunk) side(skip byte) string {
	var text strings.Builder
	for c := h.body; c.pos < h.end.pos; c = c.next() {
		if c.line != "" && c.line[0] != skip && c.line[0] != '\\' {
			text.WriteString(strings.TrimSpace(c.line[1:]) + "\n")
		}
	}
	return text.String()
}

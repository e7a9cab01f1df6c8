package evidence

import "strings"

// A place is one occurrence of a quote, with the facts by which it is ranked against others.
type place struct {
	Span
	pieces  []Span
	view    *view
	reading *reading

	location Location
	lastLine int
	path     string // differs from the location's in a hunk with no line numbers
	marker   byte   // of its first line
	inBody   bool
	fill     fill
}

// A fill is how much of its lines a match takes up.
type fill int

const (
	partOfLine fill = iota
	allButComment
	wholeLine
)

func (p *place) describe(l *layout) {
	start := p.From
	if l.blockAt(start).kind == header {
		start = max(start, l.blockAt(p.To-1).From) // a quote may run on into the first hunk
	}
	b := l.blockAt(start)
	p.location, p.lastLine, p.path = l.locate(start), l.locate(p.To-1).Line, l.pathOf(b)
	p.marker = b.marker(l.text[l.lineAt(start).from:])
	p.inBody, p.fill = l.inBody(p.From), l.fill(p.Span)
}

// inBody is false in a header and on an @@ line, where git repeats a line from
// above the hunk.
func (l *layout) inBody(pos int) bool {
	b := l.blockAt(pos)
	return b.kind != header && (!b.isHunk() || !strings.HasPrefix(l.text[l.lineAt(pos).from:], "@@"))
}

func (l *layout) fill(span Span) fill {
	if !l.opensLine(span.From) {
		return partOfLine
	}
	return l.fillAfter(span.To, l.blockAt(span.To-1))
}

// opensLine reports whether only a marker and white space come before pos on its line.
func (l *layout) opensLine(pos int) bool {
	lead := l.text[l.lineAt(pos).from:pos]
	if sign(lead) != 0 {
		lead = lead[1:]
	}
	return strings.TrimRightFunc(lead, isSpace) == ""
}

// fillAfter is the fill of a match that ends at pos, going by the rest of its line in b.
func (l *layout) fillAfter(pos int, b *block) fill {
	rest := strings.TrimLeftFunc(l.text[pos:b.To], func(r rune) bool { return r != '\n' && plainRune(r) < 0 })
	line, _, _ := strings.Cut(rest[:min(len(rest), markStride)], "\n")
	switch {
	case line == "":
		return wholeLine
	case isTrailingComment(l.text[b.To-len(rest)-1], line):
		return allButComment
	}
	return partOfLine
}

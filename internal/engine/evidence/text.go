package evidence

import (
	"slices"
	"strings"
)

// maxText bounds the text of a match.
const maxText = 2048

// textOf is the input's own text of a place.
func (l *layout) textOf(p *place) string {
	var text strings.Builder
	for i, piece := range p.pieces {
		if i > 0 {
			gap := Span{p.pieces[i-1].To, piece.From}
			if l.adjoins(p.view, gap) {
				piece.From = gap.From
			} else {
				text.WriteString("\n…\n")
				if l.opensLine(piece.From) {
					piece.From = l.lineAt(piece.From).from // with its indent
				}
			}
		}
		l.eachLine(p.view, piece, func(_ byte, line string) bool {
			text.WriteString(line[:min(len(line), maxText+1)])
			return text.Len() <= maxText
		})
		if text.Len() > maxText {
			break
		}
	}
	own := text.String()
	if len(own) > maxText {
		own = strings.ToValidUTF8(own[:maxText], "") + "…"
	}
	return strings.ReplaceAll(own, "\r\n", "\n")
}

// adjoins reports whether the gap between two pieces is short, and holds no line
// of its own that has anything to read.
func (l *layout) adjoins(v *view, gap Span) bool {
	const maxShown = 200
	if v.offset(gap.To)-v.offset(gap.From) > maxShown {
		return false
	}
	_, below, _ := strings.Cut(l.text[gap.From:gap.To], "\n")
	from := gap.To - len(below)
	return v.offset(from) == v.offset(from+strings.LastIndexByte(below, '\n')+1)
}

// eachLine visits the lines of span that v has, without their markers, until
// visit returns false.
func (l *layout) eachLine(v *view, span Span, visit func(marker byte, line string) bool) {
	for _, b := range l.blocksIn(span) {
		part := span.clamp(b.Span)
		start, end := l.lineAt(part.From).from, part.From
		for line := range strings.Lines(l.text[part.From:part.To]) {
			whole := l.text[start:b.To]
			opens := start == end
			end += len(line)
			start = end
			if v.leavesOut(&b, whole) {
				continue
			}
			if opens && b.isHunk() && (sign(line) != 0 || line[0] == ' ') {
				line = line[1:]
			}
			if !visit(b.marker(whole), line) {
				return
			}
		}
	}
}

// changeRank is 2 for a place that adds lines and removes none, 1 for any other
// that changes lines, and 0 for one that does not.
func (l *layout) changeRank(p *place) int {
	var added, removed bool
	for _, piece := range p.pieces {
		l.eachLine(p.view, piece, func(marker byte, _ string) bool {
			added, removed = added || marker == '+', removed || marker == '-'
			return !removed
		})
	}
	switch {
	case removed:
		return 1
	case added:
		return 2
	}
	return 0
}

// asTyped reports whether the place has the very characters of the quote.
func (l *layout) asTyped(p *place) bool {
	text := withoutSpace(l.textOf(p))
	return !slices.ContainsFunc(p.reading.typed, func(piece string) bool { return !strings.Contains(text, piece) })
}

package evidence

import (
	"strings"
	"unicode/utf8"
)

// A border is a place to cut. The higher it is, the less harm a cut there does.
type border uint8

const (
	atCharacter border = iota
	atSpace
	atLine
	atBlankLine
	atHeading
	atHunk
	atFile
	atDocument
)

// Split cuts span into contiguous spans such that the names and texts that Show
// gives for each measure at most room. It packs what is small together and cuts
// at the best border there is: document, file or mail, hunk, Markdown heading,
// blank line, line, space, character. If not even one character fits, a span
// holds one all the same. A longer text must never measure less.
func (s *Source) Split(span Span, room int, measure func(string) int) []Span {
	span = span.clamp(s.Whole())
	sp := splitter{s.layout(), span.To, room, measure}
	var parts []Span
	for from := span.From; from < span.To; {
		to := sp.cut(from)
		if b := sp.blockAt(to - 1); b.kind == payload {
			to = min(b.To, span.To) // the rest of it is free
		}
		parts = append(parts, Span{from, to})
		from = to
	}
	return parts
}

type splitter struct {
	*layout
	end     int
	room    int
	measure func(string) int
}

// cut chooses the end of the part that starts at from.
func (s splitter) cut(from int) int {
	limit := s.reach(from)
	if limit == s.end {
		return limit
	}
	for rank := atDocument; rank > atCharacter; rank-- {
		at := s.lastBorder(rank, from, limit)
		if at == 0 {
			continue
		}
		if at-from >= (limit-from)/2 {
			return at
		}
		// Each part is a call to a model. A half-empty one is worth that only if
		// it lets what follows stay whole.
		if next := s.reach(at); next == s.end || s.lastBorder(rank, limit, next) != 0 {
			return at
		}
	}
	return limit
}

// reach is roughly the furthest end of a part that starts at from. Settling for an
// end that is near the furthest keeps the work linear.
func (s splitter) reach(from int) int {
	_, size := utf8.DecodeRuneInString(s.text[from:s.end])
	good, bad := from+size, s.end
	for step := min(max(s.room, 1), s.end); good < s.end; step *= 2 {
		to := s.whole(min(good+step, s.end))
		if !s.fits(Span{from, to}) {
			bad = to
			break
		}
		good = to
	}
	for bad-good > (good-from)/64 {
		middle := s.whole((good + bad) / 2)
		if middle <= good || middle >= bad {
			break
		}
		if s.fits(Span{from, middle}) {
			good = middle
		} else {
			bad = middle
		}
	}
	return good
}

// whole moves pos on to the end of the character that it is in.
func (s splitter) whole(pos int) int {
	for limit := min(pos+utf8.UTFMax-1, s.end); pos < limit && !utf8.RuneStart(s.text[pos]); {
		pos++
	}
	return pos
}

func (s splitter) fits(span Span) bool {
	total := 0
	for _, doc := range s.show(span) {
		total += s.measure(doc.Name) + s.measure(doc.Text)
	}
	return total <= s.room
}

// lastBorder is the last border of at least the given rank that is after from
// and not after to, or zero. to must be inside the input.
func (s splitter) lastBorder(rank border, from, to int) int {
	for i := s.blockIndex(to); i >= 0 && s.blocks[i].To > from; i-- {
		b := &s.blocks[i]
		if rank < atHunk && b.kind != payload {
			if at := s.lastInBlock(rank, b, Span{from, to}.clamp(b.Span)); at != 0 {
				return at
			}
		}
		if b.From > from && b.border >= rank {
			return b.From
		}
	}
	return 0
}

func (s splitter) lastInBlock(rank border, b *block, span Span) int {
	breaks := "\n"
	if rank == atSpace {
		breaks = "\n \t"
	}
	for text := s.text[span.From:span.To]; ; {
		i := strings.LastIndexAny(text, breaks)
		if i < 0 {
			return 0
		}
		text = text[:i]
		at := span.From + i + 1
		if rank <= atLine || b.opensHeading(s.text[at:b.To]) || rank == atBlankLine && b.endsBlank(text) {
			return at
		}
	}
}

// opensHeading leaves out the hunks of other files than Markdown, where # begins
// a comment.
func (b *block) opensHeading(text string) bool {
	if b.isHunk() && b.file != nil && strings.HasSuffix(b.file.path, ".md") && text != "" {
		text = text[1:]
	}
	rest := strings.TrimLeft(text[:min(len(text), len("###### "))], "#")
	return strings.HasPrefix(text, "#") && strings.HasPrefix(rest, " ")
}

// endsBlank reports whether the last line of text holds nothing to read.
func (b *block) endsBlank(text string) bool {
	text = strings.TrimRight(text, " \t\r")
	return strings.HasSuffix(text, "\n") ||
		b.isHunk() && (strings.HasSuffix(text, "\n+") || strings.HasSuffix(text, "\n-"))
}

package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxGap is the most that an ellipsis may stand for, white space aside.
	maxGap = 4096
	// minFragment is the shortest part of a line that may be quoted apart. Shorter
	// ones could be put together to say what the input does not.
	minFragment = 12
	// In repetitive input a quote can occur about as often as there are bytes, so
	// one search examines only so many occurrences and keeps only so many places.
	maxTries  = 10_000
	maxPlaces = 1000
)

// A search looks for one reading of a quote in one view. Its ints and its local
// spans are offsets in the view's text, unless they are called positions.
type search struct {
	*layout
	view    *view
	reading *reading
	within  Span // in the input
	tries   int
	places  []place
}

func (s *search) spent() bool { return s.tries >= maxTries || len(s.places) >= maxPlaces }

func (s *search) run() {
	at, end := s.view.offset(s.within.From), s.view.offset(s.within.To)
	lead := s.reading.pieces[0]
	if s.reading.shape == joined {
		lead = lead[:3] // a comment may follow the shortest of lines
	}
	for at < end && !s.spent() {
		i := strings.Index(s.view.text[at:end], lead)
		if i < 0 {
			return
		}
		at += i
		switch s.reading.shape {
		case joined:
			at = s.tryJoined(at, end)
		case apart:
			at = s.tryApart(at, end)
		default:
			at = s.tryElided(at, end)
		}
	}
}

// limit is the end of the hunk or text that holds at, or end if that is sooner.
func (s *search) limit(at, end int) int {
	return min(end, s.view.offset(s.passage(s.view.position(at)).To))
}

// tryElided looks for the pieces from at, where the first is, and like the other
// tries returns where to go on. An unbroken quote is the case of one piece.
func (s *search) tryElided(at, end int) int {
	s.tries++
	end, to := s.limit(at, end), at
	for i, piece := range s.reading.pieces {
		gap := min(i, 1) * maxGap
		n := strings.Index(s.view.text[to:min(to+gap+len(piece), end)], piece)
		if n < 0 {
			return at + 1
		}
		to += n + len(piece)
	}
	return s.keep(s.tighten(at, to, func(Span) bool { return true }))
}

// tryApart looks for the lines in order in the file that holds at.
func (s *search) tryApart(at, end int) int {
	end = min(end, s.view.offset(s.blockAt(s.view.position(at)).extent().To))
	to := at
	for _, piece := range s.reading.pieces {
		for {
			i := strings.Index(s.view.text[to:end], piece)
			if i < 0 || s.spent() {
				return max(end, at+1)
			}
			if found := (Span{to + i, to + i + len(piece)}); s.standsAlone(found) {
				to = found.To
				break
			}
			s.tries++
			to += i + 1
		}
	}
	return s.keep(s.tighten(at, to, s.standsAlone))
}

// standsAlone reports whether a piece is a line of the input, or enough of one.
func (s *search) standsAlone(piece Span) bool {
	span := s.inInput(piece)
	b := s.blockAt(span.From)
	return span.To <= b.To && s.inBody(span.From) &&
		(piece.To-piece.From >= minFragment || s.fill(span) != partOfLine)
}

// tighten finds the pieces backwards from to, which gives the shortest match that
// ends there. They are known to be there, after from.
func (s *search) tighten(from, to int, accept func(Span) bool) []Span {
	found := make([]Span, len(s.reading.pieces))
	for i, piece := range slices.Backward(s.reading.pieces) {
		for {
			at := from + strings.LastIndex(s.view.text[from:to], piece)
			found[i] = Span{at, at + len(piece)}
			if accept(found[i]) {
				break
			}
			to = found[i].To - 1
		}
		to = found[i].From
	}
	return found
}

func (s *search) inInput(piece Span) Span {
	last := s.view.position(piece.To - 1)
	end := last + characterSize(s.text[last:s.blockAt(last).To])
	return Span{s.view.position(piece.From), end}
}

// keep adds the place that the pieces make, if the reading allows it there.
func (s *search) keep(pieces []Span) (next int) {
	next = pieces[0].From + 1
	for i, piece := range pieces {
		pieces[i] = s.inInput(piece)
	}
	p := place{view: s.view, reading: s.reading, pieces: pieces, Span: Span{pieces[0].From, pieces[len(pieces)-1].To}}
	if s.mayFollow(p.From) && s.mayStray(p.To) {
		p.describe(s.layout)
		// Only the first occurrence on a line can add anything.
		if n := len(s.places); n == 0 || s.places[n-1].location != p.location || s.places[n-1].inBody != p.inBody {
			s.places = append(s.places, p)
		}
	}
	return next
}

// mayFollow reports whether what the reading took for a marker can be one, given
// what the line holds before pos. Otherwise "-total" would be found in "x = total".
func (s *search) mayFollow(pos int) bool {
	r := s.reading
	if r.marker == 0 {
		return true
	}
	lead := s.text[s.lineAt(pos).from:pos]
	marker := sign(lead)
	if marker == r.marker && r.spaced {
		return true
	}
	if marker == r.marker || marker != 0 && s.blockAt(pos).isHunk() {
		lead = lead[1:]
	}
	return strings.TrimRightFunc(lead, isSpace) == ""
}

// mayStray reports whether the reading's stray character can be an addition at
// pos, and not a change. Otherwise "run()" would be found in "run(all)".
func (s *search) mayStray(pos int) bool {
	b := s.blockAt(pos - 1)
	if s.reading.stray == 0 || s.fillAfter(pos, b) != partOfLine {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(s.text[:pos])
	next, _ := utf8.DecodeRuneInString(s.text[pos:b.To])
	return strings.ContainsRune(".,;:", s.reading.stray) && (!isWordRune(last) || !isWordRune(next))
}

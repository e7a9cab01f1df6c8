package evidence

import (
	"cmp"
	"strings"
)

// A Match is where a quote was found. Location is that of its first line.
type Match struct {
	Span     Span
	Location Location
	// Text is the input's own text of the match, about 2 KB at most. It has LF
	// line ends, no diff markers, only the side of a diff that was quoted, and a
	// line "…" wherever lines are left out.
	Text string
}

// Find looks a model's quote up in the span within, or in all the input if that
// is zero. Once the input is indexed, its cost is in proportion to the span.
//
// It forgives what a copyist changes: white space, diff markers, a code fence,
// typographic quotes and dashes, invisible characters and Unicode forms. Failing
// that, it allows for a "file:line:" prefix, a stray last character, an ellipsis,
// lines joined without their trailing comments, and lines of one file quoted
// apart. A quote with fewer than three characters, or with no letter or digit,
// is never found.
//
// The hint only chooses among the places that hold the quote, so a wrong one
// loses nothing. If several fit equally, the first is given as ambiguous.
//
// A blank quote is about something absent. It matches, with only a path, if the
// hint names exactly one file or document.
func (s *Source) Find(quote string, hint Hint, within Span) (Match, bool) {
	if strings.TrimSpace(quote) == "" {
		path, ok := s.paths().only(hint.Path)
		return Match{Location: Location{Path: path}}, ok
	}
	within = s.orWhole(within)
	for _, group := range readings(quote) {
		f := finder{layout: s.layout(), views: s.views()}
		f.collect(group, within)
		if f.gaveUp {
			// The search hit its limit, so the place that is meant may be further on.
			if from, ok := f.hintedStart(group, hint, within); ok {
				f.collect(group, Span{from, within.To})
			}
		}
		if len(f.places) > 0 {
			return f.choose(hint), true
		}
	}
	return Match{}, false
}

// A finder gathers the places that hold a quote.
type finder struct {
	*layout
	views  []*view
	places []place
	gaveUp bool // a search stopped before the end of its span
}

func (f *finder) collect(group []reading, within Span) {
	for i := range group {
		for _, v := range f.views {
			s := search{layout: f.layout, view: v, reading: &group[i], within: within}
			s.run()
			f.places, f.gaveUp = append(f.places, s.places...), f.gaveUp || s.spent()
		}
	}
}

// hintedStart is a little above the hinted line, or the start of the hinted file.
func (f *finder) hintedStart(group []reading, hint Hint, within Span) (int, bool) {
	const margin = 512
	hint = cmp.Or(hint, group[0].hint)
	if pos, ok := f.hintedLine(hint, within); ok {
		return max(pos-margin, within.From), true
	}
	file := f.hintedFile(hint, within)
	return file.From, file.From > within.From
}

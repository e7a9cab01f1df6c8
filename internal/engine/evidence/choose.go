package evidence

import (
	"cmp"
	"math"
	"slices"
)

// maxLineError is how far off a model's count of lines may be and still point
// to a place.
const maxLineError = 10

// choose narrows the places by one test after another, each of which keeps those
// that do best in it. A test that none passes keeps them all.
func (f *finder) choose(hint Hint) Match {
	slices.SortStableFunc(f.places, func(p, q place) int { return cmp.Compare(p.From, q.From) })
	prefix := f.places[len(f.places)-1].reading.hint
	hint.Line = max(hint.Line, 0)

	f.narrow(func(p *place) int { return oneIf(f.asTyped(p)) })
	for _, h := range []Hint{hint, prefix} {
		path := newPathHint(h.Path)
		f.narrow(func(p *place) int { return int(path.fit(p.path)) })
	}
	f.narrow(func(p *place) int { return oneIf(p.inBody) })
	f.narrow(func(p *place) int { return oneIf(p.marker != 0 && p.marker == p.reading.marker) })
	for _, h := range []Hint{hint, prefix} {
		f.narrow(func(p *place) int { return p.lineFit(h.Line) })
	}
	f.narrow(func(p *place) int { return int(p.fill) })
	f.narrow(f.changeRank)
	for _, h := range []Hint{hint, prefix} {
		f.narrowToNearest(h.Line)
	}

	first := &f.places[0]
	match := Match{Span: first.Span, Location: first.location, Text: f.textOf(first)}
	// A search that hit its limit may have missed places that fit as well, so the
	// match is ambiguous unless a hint rules those out.
	hinted := first.lineFit(cmp.Or(hint.Line, prefix.Line)) > 0 || newPathHint(cmp.Or(hint.Path, prefix.Path)).fit(first.path) != otherPath
	match.Location.Ambiguous = !f.onePlace() || f.gaveUp && !hinted
	return match
}

// onePlace reports whether all that is left is one place, however many views and
// readings led to it.
func (f *finder) onePlace() bool {
	return !slices.ContainsFunc(f.places, func(p place) bool { return p.location != f.places[0].location })
}

func (f *finder) narrow(score func(*place) int) {
	if len(f.places) == 1 {
		return
	}
	best, kept := math.MinInt, f.places[:0]
	for i := range f.places {
		n := score(&f.places[i])
		if n > best {
			best, kept = n, kept[:0]
		}
		if n == best {
			kept = append(kept, f.places[i])
		}
	}
	f.places = kept
}

// narrowToNearest keeps the place that is close to the line, if every other is
// more than twice as far from it.
func (f *finder) narrowToNearest(line int) {
	if line == 0 {
		return
	}
	nearest := slices.MinFunc(f.places, func(p, q place) int { return cmp.Compare(p.distance(line), q.distance(line)) })
	distance := nearest.distance(line)
	rival := func(p place) bool { return p.location != nearest.location && p.distance(line) <= 2*distance }
	if distance <= maxLineError && !slices.ContainsFunc(f.places, rival) {
		f.places = []place{nearest}
	}
}

// lineFit is 2 if the place starts on the line, 1 if it includes the line, and
// otherwise 0. Several removed lines share a number in the new file, so one is
// known best by its number in the old.
func (p *place) lineFit(line int) int {
	own := cmp.Or(p.location.OldLine, p.location.Line)
	return oneIf(line > 0 && p.distance(line) == 0) + oneIf(line == own)
}

// distance is how many lines lie between the place and the line.
func (p *place) distance(line int) int {
	lines := max(p.location.Line-line, line-p.lastLine, 0)
	if old := p.location.OldLine; old > 0 {
		return min(lines, max(old-line, line-old))
	}
	return lines
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

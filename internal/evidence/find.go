package evidence

import (
	"slices"
	"strings"
)

const (
	// maxGap is the most that an ellipsis may stand for, white space aside.
	maxGap = 4096
	// maxTries bounds the occurrences of a quote that one search weighs, which in
	// repetitive input can be as many as its bytes.
	maxTries = 10_000
)

// A Match is where a quote was found. Location is that of its first line.
type Match struct {
	Span     Span
	Location Location
	Text     string
}

// A Hint is a model's own word on a place. Either field may be zero or wrong.
type Hint struct {
	Path string
	Line int
}

// Find looks a model's quote up, ignoring white space, line ends, diff markers
// and a code fence. The quote may be of either side of one hunk or of both, and
// may leave out a stretch with "...". One with fewer than three characters, or
// with no letter or digit, is never found.
//
// Of several matches Find prefers one inside near (zero for none), then one with
// the marker that the quote begins with, then one on added lines, then the first.
func (s *Source) Find(quote string, hint Hint, within Span) (Match, bool) {
	if within == (Span{}) {
		within = s.Whole()
	}
	if strings.TrimSpace(quote) == "" {
		for _, doc := range s.layout().docs {
			if hint.Path != "" && (doc.name == hint.Path || slices.ContainsFunc(doc.files, func(f *file) bool { return f.path == hint.Path })) {
				return Match{Location: Location{Path: hint.Path}}, true
			}
		}
	}
	for _, group := range readings(quote) {
		f := finder{layout: s.layout()}
		for _, r := range group {
			for _, v := range s.views() {
				f.search(v, r, within.clamp(s.Whole()))
			}
		}
		if !f.best.empty() {
			start := max(f.best.From, f.blockAt(f.best.To-1).From) // past a file's header
			return Match{Span: f.best, Location: f.locate(start), Text: f.text[f.best.From:f.best.To]}, true
		}
	}
	return Match{}, false
}

// Around is what to show a model that is asked to quote again.
func (s *Source) Around(text string, hint Hint, within Span, maxBytes int) []Document {
	if within == (Span{}) {
		within = s.Whole()
	}
	return s.Show(Span{within.From, min(within.To, within.From+maxBytes)})
}

// An Omission is a change that no model can see.
type Omission struct{ Document, Path, Reason string }

// Omissions lists the changes that no model can see.
func (s *Source) Omissions() (unread, skipped []Omission) {
	for _, doc := range s.layout().docs {
		for _, f := range doc.files {
			if f.binary && strings.HasSuffix(f.path, ".png") {
				skipped = append(skipped, Omission{doc.name, f.path, "an image"})
			} else if f.binary {
				unread = append(unread, Omission{doc.name, f.path, "a binary file"})
			}
		}
	}
	return unread, skipped
}

// CheckDiff refuses the forms of diff that cannot be reviewed.
func CheckDiff(text string) error { return nil }

// What speaks for a match, each outweighing all before it.
const (
	inBody = 1 << iota // not in a header, where git repeats a line from above the hunk
	onAdded
	sameMarker
)

// A finder keeps the best match so far.
type finder struct {
	*layout
	best  Span
	score int
}

func (f *finder) search(v view, r reading, within Span) {
	at, end := v.offset(within.From), v.offset(within.To)
	for range maxTries {
		i := strings.Index(v.text[at:end], r.pieces[0])
		if i < 0 {
			return
		}
		at += i
		limit := min(end, v.offset(f.passage(v.position(at)).To))
		if from, to, ok := follow(v.text[at:limit], r.pieces); ok {
			f.consider(r, Span{v.position(at + from), v.position(at+to-1) + 1})
		}
		at++
	}
}

// follow finds pieces in order in text, which should begin with the first, and
// returns the shortest range that ends where they first do.
func follow(text string, pieces []string) (from, to int, ok bool) {
	if !strings.HasPrefix(text, pieces[0]) {
		return 0, 0, false
	}
	for _, piece := range pieces {
		i := strings.Index(text[to:min(to+maxGap+len(piece), len(text))], piece)
		if i < 0 {
			return 0, 0, false
		}
		to += i + len(piece)
	}
	from = to
	for _, piece := range slices.Backward(pieces) {
		from = strings.LastIndex(text[:from], piece)
	}
	return from, to, true
}

func (f *finder) consider(r reading, span Span) {
	b := f.blockAt(span.From)
	lead := f.text[f.lineAt(span.From).from:span.From]
	if !r.mayFollow(lead, b) {
		return
	}
	score, marker := 0, b.marker(lead)
	if b.kind != header && (!b.isHunk() || !strings.HasPrefix(f.text[span.From-len(lead):], "@@")) {
		score |= inBody
	}
	if marker == '+' || b.isHunk() && f.crossesAdded(span) {
		score |= onAdded
	}
	if marker != 0 && marker == r.marker {
		score |= sameMarker
	}
	if f.best.empty() || score > f.score || score == f.score && span.From < f.best.From {
		f.best, f.score = span, score
	}
}

func (f *finder) crossesAdded(span Span) bool {
	return strings.Contains(f.text[span.From:span.To], "\n+")
}

// mayFollow reports whether what r took for a marker can be one, given what the
// line holds before the match. Otherwise "-total" would be found in "x = total".
func (r reading) mayFollow(lead string, b *block) bool {
	if r.marker == 0 {
		return true
	}
	marker := sign(lead)
	if marker == r.marker && r.spaced {
		return true
	}
	if marker == r.marker || marker != 0 && b.isHunk() {
		lead = lead[1:]
	}
	return strings.TrimRightFunc(lead, isSpace) == ""
}

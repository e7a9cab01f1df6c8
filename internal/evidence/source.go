package evidence

import (
	"sort"
	"strings"
	"sync"
)

// A Source is the whole input of a debate. It is safe for concurrent use, and
// parses and indexes its documents once, when first needed.
type Source struct {
	size   int
	layout func() *layout
	views  func() []view
}

// A Span is a range of bytes of the documents' texts laid end to end.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// A Location is a place that a person can open. In a diff it is the file and
// its line in the new version; a removed line has the number of the line that
// now stands in its place. In other text it is the document's name and line.
type Location struct {
	Path      string
	Line      int
	Removed   bool
	OldLine   int
	Ambiguous bool
}

// NewSource returns the source made of docs, in their order.
func NewSource(docs []Document) *Source {
	docs = append([]Document(nil), docs...)
	s := &Source{layout: sync.OnceValue(func() *layout { return scan(docs) })}
	s.views = sync.OnceValue(func() []view { return newViews(s.layout()) })
	for _, doc := range docs {
		s.size += len(doc.Text)
	}
	return s
}

// Whole is the span of all the input.
func (s *Source) Whole() Span { return Span{To: s.size} }

// clamp keeps the part of sp that lies within bounds.
func (sp Span) clamp(bounds Span) Span {
	from := min(max(sp.From, bounds.From), bounds.To)
	return Span{from, min(max(sp.To, from), bounds.To)}
}

func (sp Span) empty() bool { return sp.To <= sp.From }

// A layout is the input with its structure.
type layout struct {
	text   string
	docs   []document
	blocks []block // in order, none empty, covering all of text
	marks  []line  // see lineAt
}

type document struct {
	Span
	name  string
	files []*file
}

type kind uint8

const (
	prose     kind = iota
	header         // what a diff says of a file before its hunks
	hunk           // an @@ line and the lines under it
	looseHunk      // a hunk that gives no line numbers, so the document's are used
	payload        // the base85 data of a binary patch
)

// A block is a run of whole lines of one kind.
type block struct {
	Span
	kind   kind
	border border // how good a cut just before it is
	doc    int
	file   *file // nil outside a diff
}

func (b *block) isHunk() bool { return b.kind == hunk || b.kind == looseHunk }

// marker is the + or - of a hunk's line that begins text, and otherwise zero.
func (b *block) marker(text string) byte {
	if b.isHunk() {
		return sign(text)
	}
	return 0
}

// advance is what the line that begins text adds to the line number.
func (b *block) advance(text string) int {
	switch b.kind {
	case header, payload:
		return 0
	case hunk:
		if text = strings.TrimPrefix(text, bom); text != "" && strings.IndexByte(`-\@`, text[0]) >= 0 {
			return 0
		}
	}
	return 1
}

func sign(text string) byte {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[0]
	}
	return 0
}

// A line is where a line starts and the number that a Location gives it.
type line struct{ from, number int }

// markStride is the most bytes between a line break and the mark before it.
const markStride = 512

func (l *layout) blockIndex(pos int) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].To > pos })
}

func (l *layout) blockAt(pos int) *block { return &l.blocks[l.blockIndex(pos)] }

// lineAt counts on from the nearest mark. A table of all lines would be many
// times the size of an input made of short ones.
func (l *layout) lineAt(pos int) line {
	b := l.blockAt(pos)
	at := l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].from > pos })-1]
	for text := range strings.Lines(l.text[at.from:min(pos, at.from+markStride)]) {
		if strings.HasSuffix(text, "\n") {
			at = line{at.from + len(text), at.number + b.advance(text)}
		}
	}
	return at
}

func (l *layout) locate(pos int) Location {
	b, at := l.blockAt(pos), l.lineAt(pos)
	loc := Location{Path: l.docs[b.doc].name, Line: at.number, Removed: b.marker(l.text[at.from:]) == '-'}
	if b.file != nil && b.file.path != "" {
		loc.Path = b.file.path
	}
	return loc
}

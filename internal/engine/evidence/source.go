package evidence

import "sync"

// A Source is the whole input of a debate. It is safe for concurrent use, and
// parses and indexes its documents once, when first needed.
type Source struct {
	size   int
	layout func() *layout
	views  func() []*view
	paths  func() pathIndex
}

// A Span is a range of bytes of the documents' texts laid end to end.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// A Location is a place that a person can open. In a diff it is the file and
// its line in the new version. In other text, and in a diff that does not give
// the file's line numbers, it is the document's name and line.
type Location struct {
	Path string
	// Line is, for a removed line, the line that now stands in its place. In a
	// deleted file nothing does, so it equals OldLine.
	Line    int
	Removed bool
	// OldLine is a removed line's number in the old file, and otherwise zero.
	OldLine int
	// Page is zero unless the document has pages.
	Page int
	// Ambiguous says that this is the first of several places that fit equally.
	Ambiguous bool
}

// NewSource returns the source made of docs, in their order.
func NewSource(docs []Document) *Source {
	docs = append([]Document(nil), docs...)
	s := &Source{layout: sync.OnceValue(func() *layout { return scan(docs) })}
	s.views = sync.OnceValue(func() []*view { return newViews(s.layout()) })
	s.paths = sync.OnceValue(func() pathIndex { return newPathIndex(s.layout()) })
	for _, doc := range docs {
		s.size += len(doc.Text)
	}
	return s
}

// Whole is the span of all the input.
func (s *Source) Whole() Span { return Span{To: s.size} }

// orWhole takes the zero span for all the input, and keeps any other inside it.
func (s *Source) orWhole(span Span) Span {
	if span == (Span{}) {
		return s.Whole()
	}
	return span.clamp(s.Whole())
}

// clamp keeps the part of sp that lies within bounds.
func (sp Span) clamp(bounds Span) Span {
	from := min(max(sp.From, bounds.From), bounds.To)
	return Span{from, min(max(sp.To, from), bounds.To)}
}

func (sp Span) empty() bool { return sp.To <= sp.From }

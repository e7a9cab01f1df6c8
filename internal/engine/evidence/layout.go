package evidence

import (
	"sort"
	"strings"
)

// A layout is the input with its structure.
type layout struct {
	text   string
	docs   []document
	blocks []block // in order, none empty, covering all of text
	marks  []line  // see lineAt
}

type document struct {
	Span
	name   string
	files  []*file
	unseen reason // why a hunk that belongs to no file cannot be seen in full

	pages           []int
	unread, skipped []string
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

// next is the line that follows at, whose text is given.
func (b *block) next(at line, text string) line {
	at.from += len(text)
	switch b.kind {
	case prose, looseHunk:
		at.number++
	case hunk:
		switch text = strings.TrimPrefix(text, bom); {
		case strings.HasPrefix(text, "+"):
			at.number++
		case strings.HasPrefix(text, "-"):
			at.old++
		case !strings.HasPrefix(text, "@") && !strings.HasPrefix(text, `\`):
			at.number++
			at.old++
		}
	}
	return at
}

func sign(text string) byte {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[0]
	}
	return 0
}

// A line is where a line starts, and its numbers in the new and the old file.
// Outside a hunk it has only the first.
type line struct{ from, number, old int }

// markStride is the most bytes between a line break and the mark before it.
const markStride = 512

func (l *layout) blockIndex(pos int) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].To > pos })
}

func (l *layout) blockAt(pos int) *block { return &l.blocks[l.blockIndex(pos)] }

// blocksIn is the blocks that span touches.
func (l *layout) blocksIn(span Span) []block {
	if span.empty() {
		return nil
	}
	return l.blocks[l.blockIndex(span.From) : l.blockIndex(span.To-1)+1]
}

// lineAt finds the line at pos by counting from the nearest mark. A table of all lines would be many
// times the size of an input made of short ones.
func (l *layout) lineAt(pos int) line {
	b := l.blockAt(pos)
	at := l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].from > pos })-1]
	for text := range strings.Lines(l.text[at.from:min(pos, at.from+markStride)]) {
		if strings.HasSuffix(text, "\n") {
			at = b.next(at, text)
		}
	}
	return at
}

func (l *layout) locate(pos int) Location {
	b, at := l.blockAt(pos), l.lineAt(pos)
	loc := Location{Path: l.docs[b.doc].name, Line: at.number, Removed: b.marker(l.text[at.from:]) == '-'}
	if doc := &l.docs[b.doc]; len(doc.pages) > 0 {
		loc.Page = sort.SearchInts(doc.pages, pos-doc.From+1)
	}
	if b.kind != looseHunk {
		loc.Path = l.pathOf(b)
	}
	if b.kind == hunk && loc.Removed {
		loc.OldLine = at.old
	}
	if b.kind == hunk && b.file != nil && b.file.deleted {
		loc.Line = at.old
	}
	return loc
}

// pathOf is the file that b is about, or else the name of its document.
func (l *layout) pathOf(b *block) string {
	if b.file != nil && b.file.path != "" {
		return b.file.path
	}
	return l.docs[b.doc].name
}

// extent is all of the file that b belongs to, or else b alone.
func (b *block) extent() Span {
	if b.file != nil {
		return b.file.Span
	}
	return b.Span
}

package evidence

import (
	"strings"
	"unicode/utf8"
)

// A Stretch is a short run of what the input says: changed lines of one file of a
// diff, without their markers, or else text of one document.
type Stretch struct {
	Span
	// Document is the name of the document that it is in.
	Document string
	// Path is that of the changed file, and is empty outside a diff.
	Path string
	// Text is empty for a file that has no changed lines, such as one that is renamed.
	Text string
}

// Stretches cuts the input, in order, into stretches of at most maxBytes of text.
// It leaves out blank lines, a diff's unchanged lines, and binary data.
func (s *Source) Stretches(maxBytes int) []Stretch {
	c := stretchCutter{layout: s.layout(), maxBytes: max(maxBytes, utf8.UTFMax)}
	for i := range c.blocks {
		switch b := &c.blocks[i]; {
		case b.kind == header && b.file.added+b.file.removed == 0:
			c.add(b, b.Span, "")
		case b.kind == prose, b.isHunk():
			c.addLines(b)
		}
	}
	return c.stretches
}

type stretchCutter struct {
	*layout
	maxBytes  int
	stretches []Stretch
	// last is the block that the last stretch ends in, and kept is that stretch's text.
	last *block
	kept strings.Builder
}

func (c *stretchCutter) addLines(b *block) {
	end := b.From
	for line := range strings.Lines(c.text[b.From:b.To]) {
		end += len(line)
		if b.isHunk() {
			if sign(line) == 0 {
				continue
			}
			line = line[1:]
		}
		for strings.TrimSpace(line) != "" {
			from, head := end-len(line), headOfLine(line, c.maxBytes)
			c.add(b, Span{from, from + len(head)}, head)
			line = line[len(head):]
		}
	}
}

// add extends the last stretch if it is of the same file and has room, and otherwise starts one.
func (c *stretchCutter) add(b *block, span Span, text string) {
	if c.last == nil || c.last.doc != b.doc || c.last.file != b.file || c.kept.Len()+len(text) > c.maxBytes {
		next := Stretch{Span: span, Document: c.docs[b.doc].name}
		if b.file != nil {
			next.Path = b.file.path
		}
		c.stretches = append(c.stretches, next)
		c.kept.Reset()
	}
	c.last = b
	c.kept.WriteString(text)
	last := &c.stretches[len(c.stretches)-1]
	last.To, last.Text = span.To, c.kept.String()
}

// headOfLine is the start of a line that fits in maxBytes. It ends between words if it
// can, and otherwise between characters.
func headOfLine(line string, maxBytes int) string {
	if len(line) <= maxBytes {
		return line
	}
	if i := strings.LastIndexAny(line[:maxBytes], " \t,;"); i >= 0 {
		return line[:i+1]
	}
	end := maxBytes
	for end > maxBytes-utf8.UTFMax+1 && !utf8.RuneStart(line[end]) {
		end--
	}
	return line[:end]
}

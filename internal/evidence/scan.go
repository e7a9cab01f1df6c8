package evidence

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

const bom = "\uFEFF"

var (
	hunkStart   = regexp.MustCompile(`^@@ -\d{1,9}(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)
	commitStart = regexp.MustCompile(`^(?:From|commit) [0-9a-f]{40}`)
)

// A cursor stands at the start of a line of one document.
type cursor struct {
	text   string // the input up to the document's end
	line   string // without its line end
	pos    int
	end    int // where the next line starts
	number int // within the document
}

func (c cursor) done() bool { return c.pos >= len(c.text) }

func (c cursor) has(prefix string) bool { return strings.HasPrefix(c.line, prefix) }

func (c cursor) next() cursor {
	text, _, _ := strings.Cut(c.text[c.end:], "\n")
	return cursor{
		text:   c.text,
		line:   strings.TrimPrefix(strings.TrimRight(text, "\r"), bom),
		pos:    c.end,
		end:    min(c.end+len(text)+1, len(c.text)),
		number: c.number + 1,
	}
}

// atNames reports whether c is at a "---" line with a "+++" line under it.
func (c cursor) atNames() bool { return c.has("--- ") && c.next().has("+++ ") }

func (c cursor) atCommit() bool {
	return (c.has("From ") || c.has("commit ")) && commitStart.MatchString(c.line)
}

// A scanner divides one document into blocks. It refuses nothing: whatever is
// no part of a diff is prose.
type scanner struct {
	*layout
	cursor cursor
	file   *file // the file that a hunk here would belong to
}

func scan(docs []Document) *layout {
	texts := make([]string, len(docs))
	for i, doc := range docs {
		texts[i] = doc.Text
	}
	l := &layout{text: strings.Join(texts, "")}
	from := 0
	for _, doc := range docs {
		to := from + len(doc.Text)
		l.docs = append(l.docs, document{Span: Span{from, to}, name: doc.Name})
		s := scanner{layout: l, cursor: cursor{text: l.text[:to], end: from}.next()}
		for !s.cursor.done() {
			if !s.scanFile() && !s.scanHunk() {
				s.scanProse()
			}
		}
		from = to
	}
	return l
}

// emit makes a block of the lines before end, the first of which has the given
// number, and moves on to end.
func (s *scanner) emit(b block, number int, end cursor) {
	b.Span, b.doc = Span{s.cursor.pos, end.pos}, len(s.docs)-1
	if b.From == s.docs[b.doc].From {
		b.border = atDocument
	}
	s.blocks = append(s.blocks, b)
	s.cursor = end

	at := line{b.From, number}
	s.marks = append(s.marks, at)
	for text := range strings.Lines(s.text[b.From:b.To]) {
		if last := s.marks[len(s.marks)-1].from; at.from > last && at.from+len(text)-last > markStride {
			s.marks = append(s.marks, at)
		}
		at = line{at.from + len(text), at.number + b.advance(text)}
	}
}

func (s *scanner) scanProse() {
	b := block{kind: prose}
	if s.cursor.atCommit() {
		b.border, s.file = atFile, nil
	}
	c := s.cursor.next()
	for !c.done() && !c.atFile() && !s.atHunk(c) && !c.atCommit() {
		c = c.next()
	}
	s.emit(b, s.cursor.number, c)
}

func (s *scanner) scanFile() bool {
	if !s.cursor.atFile() {
		return false
	}
	f, end := readHeader(s.cursor)
	doc := &s.docs[len(s.docs)-1]
	s.file, doc.files = f, append(doc.files, f)
	s.emit(block{kind: header, border: atFile, file: f}, 1, end)

	if f.binary {
		if end = skipPayload(end); end.pos > s.cursor.pos {
			s.emit(block{kind: payload, file: f}, 1, end)
		}
	} else if sign(end.line) != 0 && !end.atNames() && end.line != "-- " {
		s.emitHunk(looseHunk, end.number, looseEnd(end))
	}
	return true
}

func (s *scanner) atHunk(c cursor) bool {
	return c.has("@@") && (s.file != nil || hunkStart.MatchString(c.line))
}

func (s *scanner) scanHunk() bool {
	c := s.cursor
	if !s.atHunk(c) {
		return false
	}
	m := hunkStart.FindStringSubmatch(c.line)
	if m == nil {
		s.emitHunk(looseHunk, c.number, looseEnd(c.next()))
		return true
	}
	before, start, after := number(m[1]), number(m[2]), number(m[3])
	if after == 0 {
		start++ // an empty range is named by the line before it
	}
	s.emitHunk(hunk, max(start, 1), hunkEnd(c.next(), before, after))
	return true
}

// number reads a number of an @@ line, where 1 may be left out.
func number(digits string) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return 1
}

func (s *scanner) emitHunk(k kind, number int, end cursor) {
	b := block{kind: k, border: atHunk, file: s.file}
	if n := len(s.blocks); n > 0 && s.blocks[n-1].kind == header {
		b.border = atCharacter // a header is of no use without its first hunk
	}
	if s.file != nil {
		s.file.count(s.text[s.cursor.pos:end.pos])
	}
	s.emit(b, number, end)
}

// hunkEnd finds the end of the hunk whose body starts at c. People edit hunks
// and leave the counts of lines wrong, so the shape of the lines decides, and
// the counts settle only what the shape leaves open.
func hunkEnd(c cursor, before, after int) cursor {
	var counted cursor // an empty line at which the counts ran out
	for ; !c.done(); c = c.next() {
		spent := before == 0 && after == 0
		switch {
		case c.has("@@"), c.has("diff "), c.atSignature(spent):
			return c
		case c.atNames() && c.next().next().has("@@") && (before != 1 || after != 1):
			return c
		case c.line == "" || c.has(" "):
			if spent && c.line == "" {
				counted = c
			}
			before, after = before-1, after-1
		case c.has("-"):
			before--
		case c.has("+"):
			after--
		case !c.has(`\`):
			return cmp.Or(counted, c)
		}
	}
	return cmp.Or(counted, c)
}

// atSignature tells the "-- " that ends a mail, above git's version, from the
// removal of a line "- ".
func (c cursor) atSignature(spent bool) bool {
	if c.line != "-- " && c.line != "--" {
		return false
	}
	below := c.next().line
	return spent && c.line == "-- " || below != "" && '0' <= below[0] && below[0] <= '9'
}

func looseEnd(c cursor) cursor {
	for !c.done() && !c.has("@@") && !c.has("```") && !c.atFile() && !c.atCommit() {
		c = c.next()
	}
	return c
}

// skipPayload passes only lines of the exact form that git writes, so that text
// put under a binary header is still read.
func skipPayload(c cursor) cursor {
	for c.atPayload() {
		c = c.next()
		for isBase85(c.line) {
			c = c.next()
		}
		if !c.done() && c.line == "" {
			c = c.next()
		}
	}
	return c
}

func (c cursor) atPayload() bool {
	method, size, _ := strings.Cut(c.line, " ")
	_, err := strconv.Atoi(size)
	return err == nil && (method == "literal" || method == "delta")
}

// isBase85 checks a line against its first letter, which counts its bytes.
func isBase85(line string) bool {
	if line == "" {
		return false
	}
	size := strings.IndexByte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", line[0]) + 1
	return size > 0 && len(line) == 1+(size+3)/4*5 &&
		!strings.ContainsFunc(line, func(r rune) bool { return r <= ' ' || r > '~' })
}

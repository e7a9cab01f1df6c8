package evidence

import "strings"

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
		l.docs = append(l.docs, document{Span: Span{from, to}, name: doc.Name, pages: doc.Pages, unread: doc.Unread, skipped: doc.Skipped})
		s := scanner{layout: l, cursor: cursor{text: l.text[:to], end: from}.next()}
		if len(doc.Pages) > 0 && !s.cursor.done() {
			// A diff that is printed on a page is no change, and is found by its page like any other text.
			s.emit(block{kind: prose}, line{number: 1}, cursor{text: l.text[:to], pos: to, end: to})
		}
		for !s.cursor.done() {
			if !s.scanFile() && !s.scanHunk() && !s.scanNotices() {
				s.scanProse()
			}
		}
		from = to
	}
	return l
}

// emit makes a block of the lines before end, the first of which has the numbers
// of at, and moves on to end.
func (s *scanner) emit(b block, at line, end cursor) {
	b.Span, b.doc = Span{s.cursor.pos, end.pos}, len(s.docs)-1
	if b.From == s.docs[b.doc].From {
		b.border = atDocument
	}
	if b.file != nil {
		b.file.To = b.To
	}
	s.blocks = append(s.blocks, b)
	s.cursor = end

	at.from = b.From
	s.marks = append(s.marks, at)
	for text := range strings.Lines(s.text[b.From:b.To]) {
		if last := s.marks[len(s.marks)-1].from; at.from > last && at.from+len(text)-last > markStride {
			s.marks = append(s.marks, at)
		}
		at = b.next(at, text)
	}
}

// afterDiff reports whether the line above the cursor is part of a diff.
func (s *scanner) afterDiff() bool {
	n := len(s.blocks)
	return n > 0 && s.blocks[n-1].doc == len(s.docs)-1 && s.blocks[n-1].kind != prose
}

func (s *scanner) scanProse() {
	b := block{kind: prose}
	if s.cursor.atCommit() {
		b.border, s.file = atFile, nil
	}
	c := s.cursor.next()
	for !c.done() && !c.atFile() && !s.atHunk(c) && !c.atCommit() {
		// A run of lines that only look like notices is skipped as a whole, so that
		// it is examined only once.
		end, found := noticeRun(c)
		if found {
			break
		}
		if c = c.next(); end.pos > c.pos {
			c = end
		}
	}
	s.emit(b, line{number: s.cursor.number}, c)
}

func (s *scanner) scanFile() bool {
	if s.afterDiff() && s.cursor.atBrokenHeader() {
		end := s.cursor
		for !end.done() {
			end = end.next()
		}
		s.emitHeader(&file{unseen: cutHeader}, end)
		return true
	}
	if !s.cursor.atFile() {
		return false
	}
	h, end := readHeader(s.cursor)
	if s.cursor.atCombinedHeader() || end.atCombinedHunk() {
		s.file = nil
		s.emit(block{kind: prose, border: atFile}, line{number: s.cursor.number}, combinedEnd(end))
		return true
	}
	f := h.file
	s.emitHeader(f, end)

	switch {
	case f.binary:
		if end = skipPayload(end); end.pos > s.cursor.pos {
			s.emit(block{kind: payload, file: f}, line{number: 1}, end)
		}
	case end.has("@@"):
	case h.mayOpenLooseHunk(end):
		s.emitHunk(looseHunk, line{number: end.number}, looseEnd(end))
	default:
		f.omit(h.missing(end))
	}
	return true
}

func (s *scanner) emitHeader(f *file, end cursor) {
	doc := &s.docs[len(s.docs)-1]
	f.From = s.cursor.pos
	s.file, doc.files = f, append(doc.files, f)
	s.emit(block{kind: header, border: atFile, file: f}, line{number: 1}, end)
}

func (s *scanner) atHunk(c cursor) bool {
	return c.has("@@") && (s.file != nil || hunkStart.MatchString(c.line))
}

func (s *scanner) scanHunk() bool {
	c := s.cursor
	if !s.atHunk(c) {
		return false
	}
	h, numbered := readHunk(c)
	if !numbered {
		if c.next().atBlankEnd() {
			s.omit(cutHunk)
		}
		s.emitHunk(looseHunk, line{number: c.number}, looseEnd(c.next()))
		return true
	}
	if h.isWordDiff(false) {
		s.emit(block{kind: prose, border: atHunk}, line{number: c.number}, wordDiffEnd(h.body))
		return true
	}
	s.emitHunk(hunk, h.first, h.end)
	s.omit(h.standsFor(s.file))
	if h.isCut() {
		s.omit(cutHunk)
	}
	return true
}

func (s *scanner) emitHunk(k kind, at line, end cursor) {
	b := block{kind: k, border: atHunk, file: s.file}
	if n := len(s.blocks); n > 0 && s.blocks[n-1].kind == header {
		b.border = atCharacter // a header is of no use without its first hunk
	}
	if s.file != nil {
		s.file.count(s.text[s.cursor.pos:end.pos])
	}
	s.emit(b, at, end)
}

// omit records why the current file cannot be seen in full. A hunk with no
// header above it has no file, so its document keeps the reason.
func (s *scanner) omit(why reason) {
	if s.file != nil {
		s.file.omit(why)
	} else if why != "" {
		s.docs[len(s.docs)-1].unseen = why
	}
}

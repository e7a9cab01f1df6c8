package evidence

import "strings"

// tryJoined matches the quote from at. Wherever the input differs, it skips what
// people leave out when they join lines.
func (s *search) tryJoined(at, end int) int {
	rest, to := s.reading.pieces[0], at
	for {
		same := commonPrefix(s.view.text[to:end], rest)
		s.tries += same / 64 // a long comparison counts as several tries, and a short one as none
		to, rest = to+same, rest[same:]
		if rest == "" {
			break
		}
		next := s.skipTail(to, end, rest)
		if next == to || next-at > maxGap {
			return at + 1
		}
		to = next
	}
	s.tries++
	if to > s.limit(at, end) {
		return at + 1
	}
	return s.keep([]Span{{at, to}})
}

// skipTail skips a trailing comment, or the comma that ends a list of several
// lines. It returns the offset unchanged if neither is there.
func (s *search) skipTail(at, end int, rest string) int {
	text := s.view.text[at:end]
	comma := strings.HasPrefix(text, ",") && strings.ContainsAny(rest[:1], ")]}")
	if !comma && !opensComment(text) {
		return at
	}
	s.tries++
	pos := s.view.position(at)
	b := s.blockAt(pos)
	line, _, _ := strings.Cut(s.text[pos:min(b.To, s.within.To, pos+maxGap)], "\n")
	switch {
	case comma && s.fillAfter(pos+1, b) != partOfLine:
		return at + 1
	case comma || pos == b.From || !isTrailingComment(s.text[pos-1], line):
		return at
	}
	return s.view.offset(pos + len(line))
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func opensComment(text string) bool {
	return strings.HasPrefix(text, "//") || strings.HasPrefix(text, "#") ||
		strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*")
}

// isTrailingComment reports whether the rest of a line is a comment. The byte
// before it tells a comment from the middle of a URL or from "i--".
func isTrailingComment(before byte, rest string) bool {
	if !opensComment(rest) || strings.IndexByte(" \t\n+,;({[)", before) < 0 {
		return false
	}
	_, code, closed := strings.Cut(rest, "*/")
	return !strings.HasPrefix(rest, "/*") || closed && strings.TrimSpace(code) == ""
}

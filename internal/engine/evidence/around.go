package evidence

import (
	"iter"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Around returns the text to show a model that is asked to quote again. It takes at
// most about maxBytes from the span within, or from all the input if within is zero,
// and names it as Show does. It takes whole lines, unless a single line is too long.
//
// The text is centred on the hinted line if the span has that line. Otherwise it lies
// where the words of text are densest, in the hinted file if the span has that
// file. Its cost is in proportion to the span.
func (s *Source) Around(text string, hint Hint, within Span, maxBytes int) []Document {
	within, maxBytes = s.orWhole(within), max(maxBytes, 0)
	l := s.layout()
	if within.To-within.From <= maxBytes {
		return l.show(within)
	}
	centre, ok := l.hintedLine(hint, within)
	if !ok {
		scope := l.hintedFile(hint, within)
		if scope.empty() {
			scope = within
		}
		centre = l.densest(text, scope, maxBytes/2)
	}
	return l.show(l.window(centre, within, maxBytes))
}

// densest is the middle of the stretch of about width bytes that has the most of
// the words of text. The rarer a word is in span, the more it counts.
func (l *layout) densest(text string, span Span, width int) int {
	occurrences := map[string]uint{}
	for _, word := range words(text) {
		occurrences[word] = 0
	}
	for _, word := range l.wordsIn(span) {
		if _, wanted := occurrences[word]; wanted {
			occurrences[word]++
		}
	}
	weight := func(word string) int { return 1024 / bits.Len(occurrences[word]) }

	type hit struct {
		pos  int
		word string
	}
	var stretch []hit
	inStretch := map[string]int{}
	score, best, centre := 0, 0, span.From
	for pos, word := range l.wordsIn(span) {
		if occurrences[word] == 0 {
			continue
		}
		stretch = append(stretch, hit{pos, word})
		score += weight(word) * oneIf(inStretch[word] == 0)
		inStretch[word]++
		// A first word that comes again adds nothing, and would pull the middle away.
		for first := stretch[0]; pos-first.pos > width || inStretch[first.word] > 1; first = stretch[0] {
			stretch = stretch[1:]
			inStretch[first.word]--
			score -= weight(first.word) * oneIf(inStretch[first.word] == 0)
		}
		if score > best {
			best, centre = score, (stretch[0].pos+pos)/2
		}
	}
	return centre
}

// wordsIn gives the words of span with their positions, binary data aside.
func (l *layout) wordsIn(span Span) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for _, b := range l.blocksIn(span) {
			if b.kind == payload {
				continue
			}
			part := span.clamp(b.Span)
			for i, word := range words(l.text[part.From:part.To]) {
				if !yield(part.From+i, word) {
					return
				}
			}
		}
	}
}

// words gives the words of text that have three bytes or more, in lower case,
// with their offsets. Chinese and Japanese have no spaces, so each of their
// ideographs is a word.
func words(text string) iter.Seq2[int, string] {
	isIdeograph := func(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Han, r) }
	endsWord := func(r rune) bool { return !isWordRune(r) || isIdeograph(r) }
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); {
			first, size := utf8.DecodeRuneInString(text[i:])
			if !endsWord(first) {
				if size = strings.IndexFunc(text[i:], endsWord); size < 0 {
					size = len(text) - i
				}
			}
			if isWordRune(first) && size >= 3 && !yield(i, strings.ToLower(text[i:i+size])) {
				return
			}
			i += size
		}
	}
}

// window is the line that holds centre and as many lines around it as fit in
// size, all inside bounds.
func (l *layout) window(centre int, bounds Span, size int) Span {
	own := Span{l.lineAt(centre).from, l.blockAt(centre).To}.clamp(bounds)
	if i := strings.IndexByte(l.text[centre:own.To], '\n'); i >= 0 {
		own.To = centre + i + 1
	}
	if own.To-own.From > size {
		from := max(own.From, min(centre-size/2, own.To-size))
		return Span{l.runeStart(from), l.runeStart(from + size)}.clamp(bounds)
	}
	spare := size - (own.To - own.From)
	from := max(bounds.From, min(own.From-spare/2, bounds.To-size))
	to := min(bounds.To, from+size)
	if from > bounds.From {
		above, _, _ := strings.Cut(l.text[from-1:own.From], "\n")
		from = min(from+len(above), own.From)
	}
	if to < bounds.To {
		to = own.To + strings.LastIndexByte(l.text[own.To:to], '\n') + 1
	}
	return Span{from, to}
}

// runeStart moves pos back to the start of the rune that it is in.
func (l *layout) runeStart(pos int) int {
	for limit := max(pos-utf8.UTFMax+1, 0); pos > limit && pos < len(l.text) && !utf8.RuneStart(l.text[pos]); {
		pos--
	}
	return pos
}

package evidence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// ellipsis is how a quote says that it leaves something out: dots, bare or in
	// square brackets, or a comment of dots on a line of its own.
	ellipsis = regexp.MustCompile(`(?m)^[ \t]*(?://|#)[ \t]*(?:\.{3,}|…)[ \t\r]*$|\[(?:\.{3}|…)\]|\.{3,}|…`)
	// placePrefix matches "a.go:12:", "a.go:12:5:", "12:", "12-14:", "line 12:" and
	// "12 |" at the start of a line.
	placePrefix = regexp.MustCompile(`(?m)^[ \t]*(?:([^\s:]*[^\s:\d][^\s:]*|[^:\n(){}=]+\.\w+):|[Ll]ines? |L)?(\d{1,9})(?:[-:]\d+)?(?::| ?\|)`)
)

// A shape is how the pieces of a quote may lie in the input. A greater one is looser.
type shape uint8

const (
	unbroken shape = iota
	elided         // an ellipsis stands for what lies between two pieces
	joined         // lines are run together without their trailing comments
	apart          // each piece is a line, and other lines may lie between them
)

// A reading is one thing that a quote may mean. A - that begins a line may be a
// marker, a bullet or a minus, and only the input can tell.
type reading struct {
	shape  shape
	pieces []string // folded
	typed  []string // the same pieces with only their white space taken out
	marker byte     // what was taken off the first line
	spaced bool     // white space followed marker, so it was no sign of a number
	stray  rune     // what was taken off the end
	hint   Hint     // what a prefix that was taken off says
}

// readings lists the meanings of a quote in groups, the most literal first.
func readings(quote string) [][]reading {
	texts := slices.Compact([]string{quote, unwrap(quote)})
	bare, hint := cutPrefixes(texts[len(texts)-1])
	var groups [][]reading
	for _, how := range []shape{unbroken, elided, joined, apart} {
		literal := reading{shape: how}.of(texts...)
		var unprefixed []reading
		if hint != (Hint{}) {
			unprefixed = reading{shape: how, hint: hint}.of(bare, unwrap(bare))
		}
		groups = append(groups, literal, unprefixed, withoutStray(slices.Concat(literal, unprefixed)))
	}
	return groups
}

// cutPrefixes takes a place off the start of each line, if the first has one.
func cutPrefixes(text string) (string, Hint) {
	text = strings.TrimSpace(text)
	first, _, _ := strings.Cut(text, "\n")
	m := placePrefix.FindStringSubmatch(first)
	if m == nil {
		return text, Hint{}
	}
	number, _ := strconv.Atoi(m[2]) // the pattern lets only digits through
	return placePrefix.ReplaceAllString(text, ""), Hint{Path: m[1], Line: number}
}

// of returns a reading like r for each text, with and without its markers.
func (r reading) of(texts ...string) []reading {
	var list []reading
	for _, text := range texts {
		text = strings.TrimLeft(text, "\r\n")
		first, rest, _ := strings.Cut(text, "\n")
		for _, form := range []string{
			text,
			unmark(text, ""),
			first + "\n" + unmark(rest, ""), // a context line whose space was trimmed
			unmark(text, " \t"),
		} {
			r.marker, r.spaced = 0, false
			if lead := strings.TrimSpace(first); sign(lead) != 0 && !strings.HasPrefix(form, first) {
				r.marker, r.spaced = lead[0], len(lead) == 1 || isSpace(rune(lead[1]))
			}
			list = r.addTo(list, r.shape.split(form))
		}
	}
	return list
}

// split cuts a quote into its pieces, or gives none if it cannot have this shape.
func (s shape) split(text string) []string {
	switch s {
	case elided:
		if pieces := ellipsis.Split(text, -1); len(pieces) > 1 {
			return pieces
		}
		return nil
	case apart:
		lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
			return fold(ellipsis.ReplaceAllString(line, "")) == ""
		})
		if len(lines) > 1 {
			return lines
		}
		return nil
	}
	return []string{text}
}

// addTo appends r with the given pieces, unless it is known or proves nothing.
func (r reading) addTo(list []reading, pieces []string) []reading {
	r.pieces, r.typed = nil, nil
	for _, piece := range pieces {
		if folded := fold(piece); folded != "" {
			r.pieces, r.typed = append(r.pieces, folded), append(r.typed, withoutSpace(piece))
		}
	}
	same := func(o reading) bool { return o.marker == r.marker && slices.Equal(o.pieces, r.pieces) }
	if !slices.ContainsFunc(r.pieces, substantial) || slices.ContainsFunc(list, same) {
		return list
	}
	return append(list, r)
}

// withoutStray takes the last character off each reading. One that ends a word
// or a number stays, since "limit = 100" says something else than "limit = 10".
func withoutStray(readings []reading) []reading {
	var list []reading
	for _, r := range readings {
		pieces := slices.Clone(r.typed)
		last := &pieces[len(pieces)-1]
		stray, size := utf8.DecodeLastRuneInString(*last)
		*last = (*last)[:len(*last)-size]
		if before, _ := utf8.DecodeLastRuneInString(*last); !isWordRune(stray) || !isWordRune(before) {
			r.stray = plainRune(stray)
			list = r.addTo(list, pieces)
		}
	}
	return list
}

func substantial(piece string) bool {
	return utf8.RuneCountInString(piece) >= 3 &&
		strings.ContainsFunc(piece, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// unwrap takes a quote out of its code fence or backticks.
func unwrap(quote string) string {
	text := strings.TrimSpace(quote)
	if first, body, ok := strings.Cut(text, "\n"); ok && strings.HasPrefix(first, "```") {
		if language := strings.Trim(first, "` \r"); !strings.ContainsAny(language, " \t(=;") {
			return strings.TrimRight(body, "`")
		}
	}
	if strings.HasPrefix(text, "`") && strings.HasSuffix(text, "`") {
		return strings.Trim(text, "`")
	}
	return quote
}

// unmark takes off each line a marker that has only characters of indent before
// it, and drops git's note on a missing newline.
func unmark(text, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimLeft(line, indent); {
		case strings.HasPrefix(trimmed, `\ No newline`):
		case sign(trimmed) != 0:
			out.WriteString(trimmed[1:])
		default:
			out.WriteString(line)
		}
	}
	return out.String()
}

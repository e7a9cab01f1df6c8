package evidence

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ellipsis is how a quote says that it leaves something out: dots, bare or in
// square brackets, or a comment of dots on a line of its own.
var ellipsis = regexp.MustCompile(`(?m)^[ \t]*(?://|#)[ \t]*(?:\.{3,}|…)[ \t\r]*$|\[(?:\.{3}|…)\]|\.{3,}|…`)

// A reading is one thing that a quote may mean. A - that begins a line may be a
// marker, a bullet or a minus, and only the input can tell.
type reading struct {
	pieces []string // without white space; more than one around an ellipsis
	marker byte     // what was taken off the first line
	spaced bool     // white space followed marker, so it was no sign of a number
}

// readings lists the meanings of a quote in groups, the most literal first.
func readings(quote string) [][]reading {
	var whole, elided []reading
	for _, text := range slices.Compact([]string{quote, unwrap(quote)}) {
		text = strings.TrimLeft(text, "\r\n")
		first, rest, _ := strings.Cut(text, "\n")
		for _, form := range []string{
			text,
			unmark(text, ""),
			first + "\n" + unmark(rest, ""), // a context line whose space was trimmed
			unmark(text, " \t"),
		} {
			var r reading
			if lead := strings.TrimSpace(first); sign(lead) != 0 && !strings.HasPrefix(form, first) {
				r.marker, r.spaced = lead[0], len(lead) == 1 || isSpace(rune(lead[1]))
			}
			whole = r.addTo(whole, []string{form})
			if pieces := ellipsis.Split(form, -1); len(pieces) > 1 {
				elided = r.addTo(elided, pieces)
			}
		}
	}
	return [][]reading{whole, elided}
}

// addTo appends r with the given pieces, unless it is known or proves nothing.
func (r reading) addTo(list []reading, pieces []string) []reading {
	for _, piece := range pieces {
		if piece = strings.Join(strings.FieldsFunc(piece, isSpace), ""); piece != "" {
			r.pieces = append(r.pieces, piece)
		}
	}
	same := func(o reading) bool { return o.marker == r.marker && slices.Equal(o.pieces, r.pieces) }
	if !slices.ContainsFunc(r.pieces, substantial) || slices.ContainsFunc(list, same) {
		return list
	}
	return append(list, r)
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

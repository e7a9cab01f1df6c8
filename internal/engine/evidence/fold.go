package evidence

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxGrowth bounds what folding makes of a character. A few stand for whole
// phrases, and a text full of them would fill the memory.
const maxGrowth = 2

// fold is text without what a copyist changes: white space, invisible
// characters, the shapes of quotes and dashes, and the Unicode form.
func fold(text string) string {
	var out strings.Builder
	for _, folded := range foldEach(text) {
		out.WriteString(folded)
	}
	return out.String()
}

// foldEach gives the offset and the folded form of each character of text that
// has one. A character here is a letter together with its accents.
func foldEach(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i := 0; i < len(text); {
			size := characterSize(text[i:])
			if folded := foldCharacter(text[i : i+size]); folded != "" && !yield(i, folded) {
				return
			}
			i += size
		}
	}
}

// characterSize is the bytes of the first character of text, with its accents.
func characterSize(text string) int {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf || text[0] <= ' ') {
		return 1
	}
	return max(norm.NFKC.NextBoundaryInString(text, true), 1)
}

func foldCharacter(char string) string {
	if len(char) == 1 {
		if char[0] < utf8.RuneSelf && unicode.IsSpace(rune(char[0])) {
			return ""
		}
		return char
	}
	// Normalising would split some quotes into other characters, and turns some
	// other characters into quotes, dashes or spaces.
	folded := strings.Map(plainRune, norm.NFKC.String(strings.Map(plainRune, char)))
	if len(folded) > maxGrowth*len(char) {
		return char
	}
	return folded
}

// plainRune is what a keyboard gives for r, or -1 for nothing.
func plainRune(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛', '‹', '›', '′', 'ʼ', '´':
		return '\''
	case '“', '”', '„', '‟', '«', '»', '″':
		return '"'
	case '‐', '‑', '‒', '–', '—', '―', '−':
		return '-'
	}
	if isSpace(r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
		return -1
	}
	return r
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

func withoutSpace(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), "") }

package debate

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A token that exceeds any of these limits is taken for a hash or for encoded data.
// It would be among the rarest words of any input, and would match nothing.
const (
	maxWordBytes  = 100
	maxWordParts  = 8
	maxWordDigits = 4
)

// A word is a word of prose or a name in code. Keyword search splits text only where
// letters and digits end, so cardNumber matches "card number" only by its parts.
type word struct {
	text string
	// parts are its runs of two or more letters, cut where the case changes, in lower case.
	parts []string
}

// isCompound reports whether the parts say more to a search than the word does.
func (w word) isCompound() bool { return !strings.EqualFold(w.text, w.parts[0]) }

// searchWords yields the words of a text that have parts.
func searchWords(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		for token := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
			for _, w := range tokenWords(token) {
				if !yield(w) {
					return
				}
			}
		}
	}
}

func tokenWords(token string) []word {
	runes := []rune(token)
	if slices.ContainsFunc(runes, isUnspaced) {
		var pairs []word
		for pair := range slices.Chunk(runes, 2) {
			pairs = append(pairs, word{string(pair), []string{string(pair)}})
		}
		return pairs
	}
	var parts []string
	start, cuts, digits := 0, 0, 0
	for i := 1; i <= len(runes); i++ {
		if i < len(runes) && !startsPart(runes, i) {
			continue
		}
		switch part := runes[start:i]; {
		case unicode.IsDigit(part[0]):
			digits += len(part)
		case len(part) > 1:
			parts = append(parts, strings.ToLower(string(part)))
		}
		start, cuts = i, cuts+1
	}
	if len(parts) == 0 || len(token) > maxWordBytes || cuts > maxWordParts || digits > maxWordDigits {
		return nil
	}
	return []word{{token, parts}}
}

// isUnspaced reports whether a letter is of a script in which a token is a whole clause.
// Such text is taken two characters at a time, as keyword search indexes it.
func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// startsPart reports whether a new part starts at i, as at the N of cardNumber, the
// R of HTTPRequest and the 2 of sha256.
func startsPart(runes []rune, i int) bool {
	before, at := runes[i-1], runes[i]
	if unicode.IsDigit(before) != unicode.IsDigit(at) {
		return true
	}
	return unicode.IsUpper(at) && (!unicode.IsUpper(before) || i+1 < len(runes) && unicode.IsLower(runes[i+1]))
}

// sentencesOf cuts a text at the ends of its lines and sentences.
func sentencesOf(text string) []string {
	var sentences []string
	for line := range strings.Lines(text) {
		for sentence := range strings.SplitSeq(line, ". ") {
			sentences = slices.AppendSeq(sentences, strings.SplitSeq(sentence, "。"))
		}
	}
	return sentences
}

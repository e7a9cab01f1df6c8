package corpus

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxTermBytes fits a SHA-512 in hexadecimal. A longer word is indexed by its first bytes.
const maxTermBytes = 128

// Terms yields the terms of a text for keyword search, in order and with repeats. Every store uses it
// for both passages and queries.
//
// A term is letters, marks and digits, in one case and normal form. English and
// Russian words lose their endings, and the commonest are left out. Chinese,
// Japanese and Korean yield each character and each pair of neighbours.
func Terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		stemmer := snowballstem.NewEnv("")
		for word := range words(Fold(text)) {
			if !isStopWord(word) && !yield(stem(stemmer, word)) {
				return
			}
		}
	}
}

// Fold gives one spelling to texts that differ in letter case or normal form.
func Fold(text string) string {
	return cases.Fold().String(norm.NFKC.String(text))
}

func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		// These are the offsets of the current word and of the unspaced character just before, or -1.
		word, previous := -1, -1
		for i, r := range text + " " {
			alone := isUnspaced(r)
			if !alone && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
				if word < 0 {
					word = i
				}
				previous = -1
				continue
			}
			if word >= 0 && !yield(text[word:i]) {
				return
			}
			word = -1
			if !alone {
				previous = -1
				continue
			}
			end := i + utf8.RuneLen(r)
			if previous >= 0 && !yield(text[previous:end]) || !yield(text[i:end]) {
				return
			}
			previous = i
		}
	}
}

// isUnspaced reports whether r belongs to a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.IsLetter(r) &&
		(r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

func stem(stemmer *snowballstem.Env, word string) string {
	if len(word) > maxTermBytes {
		return strings.ToValidUTF8(word[:maxTermBytes], "")
	}
	switch last, _ := utf8.DecodeLastRuneInString(word); {
	case 'a' <= last && last <= 'z' && !strings.ContainsAny(word, "0123456789"):
		stemmer.SetCurrent(word)
		english.Stem(stemmer)
	case unicode.Is(unicode.Cyrillic, last):
		stemmer.SetCurrent(strings.ReplaceAll(word, "ё", "е"))
		russian.Stem(stemmer)
	default:
		return word
	}
	return stemmer.Current()
}

// isStopWord reports whether a word is so common that it would match nearly every passage.
func isStopWord(word string) bool {
	switch word {
	case "a", "an", "and", "are", "as", "at", "be", "by", "do", "does", "for", "from", "how", "in", "is", "of",
		"on", "or", "our", "s", "should", "that", "the", "this", "to", "was", "we", "were", "what", "which", "with",
		"а", "в", "для", "и", "из", "к", "как", "ли", "мы", "на", "о", "от", "по", "с", "у", "что", "это":
		return true
	default:
		return false
	}
}

// Searchable is the text that a chunk is found by, by keyword and by vector.
func (c Chunk) Searchable() string {
	if c.Heading == "" {
		return c.Text
	}
	return c.Heading + "\n\n" + c.Text
}

package jsonscan

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A FieldReader decodes one string field of a JSON text while the text is still arriving.
type FieldReader struct {
	opening      *regexp.Regexp
	pending      string
	inside, done bool
}

// NewFieldReader returns a reader of the first field with the name, in any letter
// case. A copy of an unused reader is a new reader.
func NewFieldReader(name string) FieldReader {
	return FieldReader{opening: regexp.MustCompile(`(?i)"` + regexp.QuoteMeta(name) + `"\s*:\s*"`)}
}

var (
	// wholeEscape does not match the first half of a surrogate pair without the second.
	wholeEscape = regexp.MustCompile(`(?i)^\\(?:[^u]|ud[89ab][0-9a-f]{2}\\u[0-9a-f]{4}|u(?:[^d][0-9a-f]{3}|d[0-7][0-9a-f]{2}))`)
	// Models do put real line breaks in strings.
	escapeBreaks = strings.NewReplacer("\n", `\n`, "\r", "", "\t", `\t`)
)

// stringBody is as much of a JSON string as can be decoded by itself.
func stringBody(text string) string {
	for end := 0; ; {
		plain := strings.IndexAny(text[end:], `"\`)
		if plain < 0 {
			return text
		}
		escape := wholeEscape.FindString(text[end+plain:])
		if end += plain + len(escape); escape == "" {
			return text[:end]
		}
	}
}

// Next takes the next piece of the JSON text, and returns what it adds to the field.
func (r *FieldReader) Next(text string) string {
	const longestEscape, longestOpening = 12, 64
	if r.done {
		return ""
	}
	r.pending += text
	if !r.inside {
		at := r.opening.FindStringIndex(r.pending)
		if at == nil {
			r.pending = r.pending[max(0, len(r.pending)-longestOpening):]
			return ""
		}
		r.pending, r.inside = r.pending[at[1]:], true
	}
	body := stringBody(r.pending)
	for cut := 1; cut < utf8.UTFMax && cut <= len(body); cut++ {
		if tail := body[len(body)-cut:]; utf8.RuneStart(tail[0]) && !utf8.FullRuneInString(tail) {
			body = body[:len(body)-cut]
			break
		}
	}
	r.pending = r.pending[len(body):]
	r.done = strings.HasPrefix(r.pending, `"`) || len(r.pending) > longestEscape

	if !strings.ContainsAny(body, "\\\r") {
		return body
	}
	var words string
	_ = json.Unmarshal([]byte(`"`+escapeBreaks.Replace(body)+`"`), &words) // a bad escape only costs some words
	return words
}

package debate

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
)

// overhear returns the listener for a turn's reply, or nil if there is none.
func (s *sitting) overhear(typ run.EntryType, round int, role council.Role) func(attempt int, text string) {
	if s.OnDelta == nil || typ != TypeTurn {
		return nil
	}
	var (
		current int
		reader  argumentReader
	)
	return func(attempt int, text string) {
		if attempt != current {
			current, reader = attempt, argumentReader{}
		}
		if words := reader.read(text); words != "" {
			s.OnDelta(s.id, run.Delta{Round: round, Speaker: string(role), Attempt: attempt, Text: words})
		}
	}
}

// An argumentReader takes the readable words out of a turn's JSON as it arrives.
type argumentReader struct {
	pending      string
	inside, done bool
}

var (
	argumentOpens = regexp.MustCompile(`(?i)"argument"\s*:\s*"`)
	// The first half of a surrogate pair waits for the second.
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

func (r *argumentReader) read(text string) string {
	const longestEscape, longestOpening = 12, 64
	if r.done {
		return ""
	}
	r.pending += text
	if !r.inside {
		at := argumentOpens.FindStringIndex(r.pending)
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

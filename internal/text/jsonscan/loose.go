package jsonscan

import (
	"encoding/json"
	"fmt"
	"strings"
)

// An Ending says how far a loose value could be read.
type Ending int

// The endings.
const (
	Whole    Ending = iota
	Unclosed        // it lacks only closing brackets
	Cut             // it stops inside a value, or where one was due
	Garbled         // it could be read further only by guessing
)

// A Loose is JSON as models write it, rewritten as it should be. It mends only
// what has a single reading: trailing commas, single quotes, bare keys, raw line
// breaks and Python's constants. A general repairer will not do for a tool's
// arguments, because it guesses where a string ends, and that string may be a file.
type Loose struct {
	JSON    []byte // the start of a valid JSON text
	Closers string // the brackets that JSON lacks, innermost first
	Ending  Ending
	Rest    string // the text that was not read
}

// ReadLoose reads the value at the start of text.
func ReadLoose(text string) Loose {
	l := Loose{Rest: text}
	l.value()
	return l
}

func (l *Loose) stop(how Ending) bool {
	l.Ending = how
	return false
}

// More skips space, and reports whether anything follows it.
func (l *Loose) More() bool {
	l.Rest = strings.TrimLeft(l.Rest, space)
	return l.Rest != ""
}

func (l *Loose) take(token string) (found bool) {
	l.More()
	l.Rest, found = strings.CutPrefix(l.Rest, token)
	return found
}

func (l *Loose) value() bool {
	if !l.More() {
		return l.stop(Cut)
	}
	switch l.Rest[0] {
	case '{':
		return l.container("}", l.member)
	case '[':
		return l.container("]", l.value)
	case '"', '\'':
		return l.quoted()
	}
	word := l.word()
	switch word {
	case "true", "True", "false", "False", "null":
		word = strings.ToLower(word)
	case "None":
		word = "null"
	default:
		if l.Rest == "" {
			return l.stop(Cut) // 12 may be the start of 120
		}
	}
	l.JSON = append(l.JSON, word...)
	return json.Valid([]byte(word)) || l.stop(Garbled)
}

func (l *Loose) word() string {
	text := l.Rest
	l.Rest = strings.TrimLeft(text, letters+"0123456789_+-.")
	return text[:len(text)-len(l.Rest)]
}

func (l *Loose) container(closer string, item func() bool) bool {
	const maxDepth = 100
	if len(l.Closers) == maxDepth {
		return l.stop(Garbled)
	}
	l.JSON, l.Rest, l.Closers = append(l.JSON, l.Rest[0]), l.Rest[1:], closer+l.Closers
	for first := true; !l.take(closer); first = false {
		if !first && !l.take(",") {
			return l.stop(l.withoutComma())
		}
		if !first && l.take(closer) {
			break
		}
		if !first {
			l.JSON = append(l.JSON, ',')
		}
		if !item() {
			return false
		}
	}
	l.JSON, l.Closers = append(l.JSON, closer...), l.Closers[1:]
	return true
}

// withoutComma judges an item that neither a comma nor a bracket follows. The
// end of a fence counts only after a bracket: after a quote it may be in a string.
func (l *Loose) withoutComma() Ending {
	fenced := strings.HasPrefix(l.Rest, "```") || strings.HasPrefix(l.Rest, "</tool_call>")
	if l.Rest == "" || fenced && l.JSON[len(l.JSON)-1] == '}' {
		return Unclosed
	}
	return Garbled
}

func (l *Loose) member() bool {
	if l.More() && (l.Rest[0] == '"' || l.Rest[0] == '\'') {
		if !l.quoted() {
			return false
		}
	} else {
		l.JSON = fmt.Appendf(l.JSON, "%q", l.word())
	}
	switch {
	case !l.More():
		return l.stop(Cut)
	case !l.take(":"):
		return l.stop(Garbled)
	}
	l.JSON = append(l.JSON, ':')
	return l.value()
}

// quoted reads a string. It adds nothing to the JSON unless the string is whole.
func (l *Loose) quoted() bool {
	quote, text := l.Rest[0], []byte{'"'}
	for i := 1; i < len(l.Rest); i++ {
		switch c := l.Rest[i]; {
		case c == quote:
			text, l.Rest = append(text, '"'), l.Rest[i+1:]
			if !json.Valid(text) {
				return l.stop(Garbled) // an unknown escape puts the others in doubt, as in C:\dir\new
			}
			l.JSON = append(l.JSON, text...)
			return true
		case quote == '\'' && strings.HasPrefix(l.Rest[i:], `\'`):
			text, i = append(text, '\''), i+1
		case c == '\\' && i+1 < len(l.Rest):
			text, i = append(text, c, l.Rest[i+1]), i+1
		case c == '"' || c < ' ':
			text = fmt.Appendf(text, `\u%04x`, c)
		default:
			text = append(text, c)
		}
	}
	l.Rest = ""
	return l.stop(Cut)
}

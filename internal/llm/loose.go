package llm

import (
	"encoding/json"
	"fmt"
	"strings"
)

// An ending says how far a loose value could be read.
type ending int

const (
	whole    ending = iota
	unclosed        // it lacks only closing brackets
	severed         // it stops inside a value, or where one was due
	garbled         // it could be read further only by guessing
)

// A loose is JSON as models write it, rewritten as it should be. It mends only
// what has a single reading: trailing commas, single quotes, bare keys, raw line
// breaks and Python's constants. A general repairer will not do for arguments,
// because it guesses where a string ends, and that string may be a file.
type loose struct {
	rest    string // not yet read
	out     []byte // a start of valid JSON
	closers string // what out lacks, innermost first
	ending  ending
}

// readLoose reads the value at the start of text.
func readLoose(text string) loose {
	l := loose{rest: text}
	l.value()
	return l
}

func (l *loose) stop(how ending) bool {
	l.ending = how
	return false
}

// more skips space, and reports whether anything follows it.
func (l *loose) more() bool {
	l.rest = strings.TrimLeft(l.rest, " \t\r\n")
	return l.rest != ""
}

func (l *loose) take(token string) (found bool) {
	l.more()
	l.rest, found = strings.CutPrefix(l.rest, token)
	return found
}

func (l *loose) value() bool {
	if !l.more() {
		return l.stop(severed)
	}
	switch l.rest[0] {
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
		if l.rest == "" {
			return l.stop(severed) // 12 may be the start of 120
		}
	}
	l.out = append(l.out, word...)
	return json.Valid([]byte(word)) || l.stop(garbled)
}

func (l *loose) word() string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-."
	text := l.rest
	l.rest = strings.TrimLeft(text, letters)
	return text[:len(text)-len(l.rest)]
}

func (l *loose) container(closer string, item func() bool) bool {
	const maxDepth = 100
	if len(l.closers) == maxDepth {
		return l.stop(garbled)
	}
	l.out, l.rest, l.closers = append(l.out, l.rest[0]), l.rest[1:], closer+l.closers
	for first := true; !l.take(closer); first = false {
		if !first && !l.take(",") {
			return l.stop(l.withoutComma())
		}
		if !first && l.take(closer) {
			break
		}
		if !first {
			l.out = append(l.out, ',')
		}
		if !item() {
			return false
		}
	}
	l.out, l.closers = append(l.out, closer...), l.closers[1:]
	return true
}

// withoutComma judges an item that neither a comma nor a bracket follows. The
// end of a fence counts only after a bracket: after a quote it may be in a string.
func (l *loose) withoutComma() ending {
	fenced := strings.HasPrefix(l.rest, "```") || strings.HasPrefix(l.rest, "</tool_call>")
	if l.rest == "" || fenced && l.out[len(l.out)-1] == '}' {
		return unclosed
	}
	return garbled
}

func (l *loose) member() bool {
	if l.more() && (l.rest[0] == '"' || l.rest[0] == '\'') {
		if !l.quoted() {
			return false
		}
	} else {
		l.out = fmt.Appendf(l.out, "%q", l.word())
	}
	switch {
	case !l.more():
		return l.stop(severed)
	case !l.take(":"):
		return l.stop(garbled)
	}
	l.out = append(l.out, ':')
	return l.value()
}

// quoted writes a string only once it has seen all of it.
func (l *loose) quoted() bool {
	quote, text := l.rest[0], []byte{'"'}
	for i := 1; i < len(l.rest); i++ {
		switch c := l.rest[i]; {
		case c == quote:
			text, l.rest = append(text, '"'), l.rest[i+1:]
			if !json.Valid(text) {
				return l.stop(garbled) // an unknown escape puts the others in doubt, as in C:\dir\new
			}
			l.out = append(l.out, text...)
			return true
		case quote == '\'' && strings.HasPrefix(l.rest[i:], `\'`):
			text, i = append(text, '\''), i+1
		case c == '\\' && i+1 < len(l.rest):
			text, i = append(text, c, l.rest[i+1]), i+1
		case c == '"' || c < ' ':
			text = fmt.Appendf(text, `\u%04x`, c)
		default:
			text = append(text, c)
		}
	}
	l.rest = ""
	return l.stop(severed)
}

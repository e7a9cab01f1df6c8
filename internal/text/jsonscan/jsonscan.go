// Package jsonscan reads JSON that a decoder would refuse, or should not yet be
// given: text that is still arriving, text with a model's slips in it, and text that
// may nest too deeply. It imports nothing of this module.
package jsonscan

import (
	"iter"
	"strings"
)

const (
	space   = " \t\r\n"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Depth is how deeply a JSON text nests.
func Depth(text []byte) int {
	deepest, level := 0, 0
	for _, bracket := range brackets(text) {
		if bracket == '{' || bracket == '[' {
			level++
		} else {
			level--
		}
		deepest = max(deepest, level)
	}
	return deepest
}

// OpensObject reports whether text starts with a JSON object, as opposed to a brace
// in prose or in quoted code.
func OpensObject(text string) bool {
	text, found := strings.CutPrefix(text, "{")
	if !found {
		return false
	}
	text = strings.TrimLeft(text, space)
	if text == "" || strings.IndexByte(`"'}`, text[0]) >= 0 {
		return true
	}
	afterKey := strings.TrimLeft(text, letters)
	return len(afterKey) < len(text) && strings.HasPrefix(afterKey, ":")
}

// ObjectLength is the length of the object at the start of text, or -1 if it never closes.
func ObjectLength(text string) int {
	level := 0
	for i, bracket := range brackets(text) {
		switch bracket {
		case '{':
			level++
		case '}':
			level--
		}
		if level == 0 {
			return i + 1
		}
	}
	return -1
}

// brackets yields each brace and square bracket that is outside a string, with its offset.
func brackets[T string | []byte](text T) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		inString := false
		for i := 0; i < len(text); i++ {
			switch c := text[i]; {
			case inString && c == '\\':
				i++
			case c == '"':
				inString = !inString
			case !inString && (c == '{' || c == '}' || c == '[' || c == ']') && !yield(i, c):
				return
			}
		}
	}
}

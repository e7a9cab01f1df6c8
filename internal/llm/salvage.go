package llm

import (
	"encoding/json"
	"strings"

	"github.com/kaptinlin/jsonrepair"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// Objects finds the JSON objects in a model's final answer, in order. It looks
// past thinking, prose and code fences, and mends slips such as a trailing
// comma. An object that never closes is left out: half an answer is no answer.
func Objects(reply string) []json.RawMessage {
	var found []json.RawMessage
	for i := 0; i < len(reply); i++ {
		switch rest := reply[i:]; {
		case strings.HasPrefix(rest, thinkOpen):
			end := strings.Index(rest, thinkClose)
			if end < 0 {
				return found
			}
			i += end + len(thinkClose) - 1
		case strings.HasPrefix(rest, thinkClose):
			// The chat template opened this block, so all so far was thinking.
			found = nil
		case opensObject(rest):
			length := objectLength(rest)
			if length < 0 {
				return afterThinking(rest, found)
			}
			if object, ok := mend(rest[:length]); ok {
				found = append(found, object)
			}
			i += length - 1
		}
	}
	return found
}

// afterThinking deals with an object that never closes. It is a draft if the
// thinking ends after it. Otherwise the objects before it are all there is.
func afterThinking(rest string, found []json.RawMessage) []json.RawMessage {
	if end := strings.LastIndex(rest, thinkClose); end >= 0 {
		return Objects(rest[end+len(thinkClose):])
	}
	return found
}

// opensObject tells a JSON object from a brace in prose or in quoted code.
func opensObject(s string) bool {
	if s[0] != '{' {
		return false
	}
	s = strings.TrimLeft(s[1:], " \t\r\n")
	if s == "" || strings.IndexByte(`"'}`, s[0]) >= 0 {
		return true
	}
	afterKey := strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	return len(afterKey) < len(s) && strings.HasPrefix(afterKey, ":")
}

// objectLength is where the object at the start of s closes, or -1.
func objectLength(s string) int {
	depth, inString := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func mend(object string) (json.RawMessage, bool) {
	// The repairer recurses and copies, so it is kept to answers of a sane size.
	const maxMendBytes = 64 << 10
	if json.Valid([]byte(object)) {
		return json.RawMessage(object), true
	}
	if len(object) > maxMendBytes {
		return nil, false
	}
	mended, err := jsonrepair.Repair(object)
	return json.RawMessage(mended), err == nil && strings.HasPrefix(mended, "{") && json.Valid([]byte(mended))
}

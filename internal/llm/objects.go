package llm

import (
	"encoding/json"
	"strings"

	"github.com/kaptinlin/jsonrepair"

	"delibera/internal/text/jsonscan"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

// Objects finds the JSON objects in a model's final answer, in order. It looks past
// thinking, prose and code fences, and mends slips such as a trailing comma. An object
// that never closes is not among them, because the rest of it could change its
// meaning. unclosed is the text from the start of such an object.
func Objects(reply string) (found []json.RawMessage, unclosed string) {
	for i := 0; i < len(reply); i++ {
		switch rest := reply[i:]; {
		case strings.HasPrefix(rest, thinkOpen):
			end := strings.Index(rest, thinkClose)
			if end < 0 {
				return found, ""
			}
			i += end + len(thinkClose) - 1
		case strings.HasPrefix(rest, thinkClose):
			// The chat template opened this block, so all so far was thinking.
			found = nil
		case jsonscan.OpensObject(rest):
			length := jsonscan.ObjectLength(rest)
			if length < 0 {
				return afterThinking(rest, found)
			}
			if object, ok := mend(rest[:length]); ok {
				found = append(found, object)
			}
			i += length - 1
		}
	}
	return found, ""
}

// afterThinking deals with an object that never closes. It is a draft if the
// thinking ends after it. Otherwise the objects before it are all there is.
func afterThinking(rest string, found []json.RawMessage) ([]json.RawMessage, string) {
	if end := strings.LastIndex(rest, thinkClose); end >= 0 {
		return Objects(rest[end+len(thinkClose):])
	}
	return found, rest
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

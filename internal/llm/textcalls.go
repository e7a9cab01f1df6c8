package llm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/text/jsonscan"
)

// What models put before and after a call in their text.
var (
	callOpening = regexp.MustCompile("(?i)(\\s|\\[|```(json|tool_call)?|<tool_call>|<\\|python_tag\\|>|\\[TOOL_CALLS])+$")
	callClosing = regexp.MustCompile("^(\\s|[],;}]|```(json|tool_call)?|</tool_call>)+")
)

// callsInText finds the calls of these tools that a model wrote as JSON in its
// text. It returns the prose without them, and without thinking.
func callsInText(text string, tools []Tool) (string, []draft) {
	var s callFinder
	for text != "" {
		switch {
		case strings.HasPrefix(text, thinkOpen):
			_, text, _ = strings.Cut(text, thinkClose)
		case strings.HasPrefix(text, thinkClose):
			// The chat template opened this block, so all so far was thinking.
			s, text = callFinder{}, text[len(thinkClose):]
		case jsonscan.OpensObject(text):
			text = s.object(text, tools)
		default:
			s.prose, text = append(s.prose, text[0]), text[1:]
		}
	}
	return strings.TrimSpace(strings.Join(append(s.paragraphs, string(s.prose)), "\n")), s.calls
}

type callFinder struct {
	calls      []draft
	paragraphs []string // the prose before each call
	prose      []byte   // since the last call
}

// object reads the object at the start of text, and returns what follows it.
func (s *callFinder) object(text string, tools []Tool) string {
	l := jsonscan.ReadLoose(text)
	if l.Ending == jsonscan.Whole && strings.IndexAny(l.Rest, `"'`) == 0 {
		l.Ending = jsonscan.Garbled // the brackets that closed it were within a string
	}
	// What is read of a broken object is enough for gjson to find its name.
	object := gjson.ParseBytes(l.JSON)
	objects := []gjson.Result{object}
	if list := object.Get("tool_calls"); list.IsArray() {
		objects = list.Array()
	}
	before := len(s.calls)
	for i, object := range objects {
		call := spelledCall(object)
		if i == len(objects)-1 {
			call.ending = l.Ending
		}
		if _, offered := named(tools, call.name); offered {
			s.calls = append(s.calls, call)
		}
	}
	if len(s.calls) == before {
		s.prose = append(s.prose, text[:len(text)-len(l.Rest)]...)
		return l.Rest
	}
	if prose := callOpening.ReplaceAll(s.prose, nil); len(prose) > 0 {
		s.paragraphs = append(s.paragraphs, string(prose))
	}
	s.prose = nil
	if l.Ending != jsonscan.Garbled {
		return l.Rest[len(callClosing.FindString(l.Rest)):]
	}
	// Nobody knows where a garbled call ends, and a file in it may show other
	// calls. Unless it was a draft made while thinking, nothing after it counts.
	if end := strings.Index(l.Rest, thinkClose); end >= 0 {
		return l.Rest[end:]
	}
	return ""
}

// spelledCall reads a call in any of the usual spellings. An object that is no
// call has no name.
func spelledCall(object gjson.Result) draft {
	if inner := object.Get("function"); inner.IsObject() {
		object = inner
	}
	if object.Get("description").Exists() && object.Get("parameters.properties").Exists() {
		return draft{} // the tool's definition, repeated
	}
	call := draft{inText: true}
	var beside []string
	for key, value := range object.ForEach {
		switch {
		case call.name == "" && slices.Contains([]string{"name", "function", "tool", "tool_name"}, key.Str):
			call.name = value.Str
		case slices.Contains([]string{"arguments", "parameters", "args", "input"}, key.Str):
			call.arguments = []byte(value.Raw)
		case key.Str != "type" && key.Str != "id":
			beside = append(beside, key.Raw+":"+value.Raw)
		}
	}
	// Some put the arguments beside the name. They are left unclosed if the object is.
	if call.arguments == nil && len(beside) > 0 {
		call.arguments = []byte("{" + strings.Join(beside, ","))
		if gjson.Valid(object.Raw) {
			call.arguments = append(call.arguments, '}')
		}
	}
	return call
}

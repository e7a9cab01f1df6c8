package simulated

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A schema may be recursive or ask for a million items. Past these limits the
// reply stays JSON but stops fitting, which the caller's validation reports.
const (
	maxValues      = 2000
	maxDepth       = 32
	maxStringChars = 2000
	// Below this depth only what is required is written, which ends recursion.
	optionalDepth = 5
)

// A shape is a schema with its references and combinations folded in. It is
// read with gjson because a map would lose the order of the properties.
type shape struct {
	keywords   map[string]gjson.Result
	names      []string
	properties map[string]gjson.Result
	required   map[string]bool
}

func (w *writer) shape(schema gjson.Result, depth int) shape {
	s := shape{keywords: map[string]gjson.Result{}, properties: map[string]gjson.Result{}, required: map[string]bool{}}
	for parts := []gjson.Result{schema}; len(parts) > 0 && w.budget > 0; w.budget-- {
		keywords := parts[0].Map()
		parts = append(parts[1:], keywords["allOf"].Array()...)
		if ref := keywords["$ref"]; ref.Exists() {
			parts = append(parts, w.lookup(ref.Str))
		}
		if branches := append(keywords["anyOf"].Array(), keywords["oneOf"].Array()...); len(branches) > 0 {
			isNull := func(branch gjson.Result) bool { return branch.Get("type").Str == "null" }
			i := slices.IndexFunc(branches, func(branch gjson.Result) bool { return isNull(branch) == (depth > optionalDepth) })
			parts = append(parts, branches[max(i, 0)])
		}
		s.add(keywords)
	}
	return s
}

func (s *shape) add(keywords map[string]gjson.Result) {
	maps.Copy(s.keywords, keywords)
	for name, property := range keywords["properties"].ForEach {
		if _, seen := s.properties[name.Str]; !seen {
			s.names = append(s.names, name.Str)
			s.properties[name.Str] = property
		}
	}
	for _, name := range keywords["required"].Array() {
		s.required[name.Str] = true
	}
}

// lookup follows a reference within the schema, such as "#/$defs/risk".
func (w *writer) lookup(ref string) gjson.Result {
	at := w.root
	for _, key := range strings.Split(ref, "/")[1:] {
		at = at.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(key)))
	}
	return at
}

func (s shape) kind(depth int) string {
	switch kinds := s.keywords["type"].Array(); {
	case len(kinds) > 0:
		i := slices.IndexFunc(kinds, func(k gjson.Result) bool { return (k.Str == "null") == (depth > optionalDepth) })
		return kinds[max(i, 0)].Str
	case len(s.names)+len(s.required) > 0:
		return "object"
	case s.keywords["items"].Exists():
		return "array"
	default:
		return "string"
	}
}

// choices are the enum's values, as JSON.
func (s shape) choices() []string {
	var choices []string
	for _, choice := range s.keywords["enum"].Array() {
		choices = append(choices, choice.Raw)
	}
	return choices
}

// bound is the value of a numeric keyword, or the fallback if it is absent.
func (s shape) bound(keyword string, fallback float64) float64 {
	if v := s.keywords[keyword]; v.Type == gjson.Number {
		return v.Num
	}
	return fallback
}

// size keeps n within a pair of keywords such as minItems and maxItems.
func (s shape) size(n int, unit string, limit float64) int {
	return int(max(0, min(max(float64(n), s.bound("min"+unit, 0)), s.bound("max"+unit, limit), limit)))
}

// value is JSON that fits the schema of the property with that name.
func (w *writer) value(name string, schema gjson.Result, depth int) string {
	if w.budget <= 0 || depth > maxDepth {
		w.budget = 0
		return "null"
	}
	s := w.shape(schema, depth)
	if constant := s.keywords["const"]; constant.Exists() {
		return constant.Raw
	}
	if choices := s.choices(); len(choices) > 0 {
		return w.choose(name, choices)
	}
	switch kind := s.kind(depth); kind {
	case "object":
		return w.object(s, depth)
	case "array":
		return "[" + strings.Join(w.items(name, s, depth), ", ") + "]"
	case "number", "integer":
		return strconv.FormatFloat(number(name, s, kind == "integer"), 'f', -1, 64)
	case "boolean":
		// True would read as an approval. Only a workflow's review needs one, to go on.
		return strconv.FormatBool(w.staged && name == "approved")
	case "null":
		return "null"
	default:
		return quote(w.fitText(name, s))
	}
}

func (w *writer) object(s shape, depth int) string {
	names := s.names
	for _, name := range slices.Sorted(maps.Keys(s.required)) {
		if _, described := s.properties[name]; !described {
			names = append(names, name)
		}
	}
	var members []string
	for _, name := range names {
		if s.required[name] || depth < optionalDepth {
			members = append(members, quote(name)+": "+w.value(name, s.properties[name], depth+1))
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (w *writer) items(name string, s shape, depth int) []string {
	if name == "citations" {
		// A quote from the input would cite no document.
		defer func(all []string) { w.lines = all }(w.lines)
		w.lines = w.cited
	}
	tuple := s.keywords["prefixItems"].Array()
	choices := w.rank(w.shape(s.keywords["items"], depth).choices())
	n := max(w.count(name, len(choices)), len(tuple))
	if depth > optionalDepth {
		n = 0
	}
	items := make([]string, s.size(n, "Items", maxValues))
	for i := range items {
		switch {
		case w.budget <= 0:
			return items[:i]
		case i < len(tuple):
			items[i] = w.value(name, tuple[i], depth+1)
		case len(choices) > 0:
			items[i] = choices[i%len(choices)]
			w.budget--
		default:
			items[i] = w.value(name, s.keywords["items"], depth+1)
		}
	}
	return items
}

// number is the allowed value nearest to 0, or to a low confidence, so that
// nobody takes it for a score.
func number(name string, s shape, whole bool) float64 {
	above, below := s.bound("exclusiveMinimum", math.Inf(-1)), s.bound("exclusiveMaximum", math.Inf(1))
	least, most := max(s.bound("minimum", above), above), min(s.bound("maximum", below), below)
	n, step := 0.0, s.bound("multipleOf", 0)
	if name == "confidence" {
		n = 0.1
	}
	n = min(max(n, least), most)
	if whole && step < 1 {
		step = 1
	}
	if step > 0 {
		n = math.Floor(n/step) * step
	} else {
		step = min(1, (most-least)/2)
	}
	switch {
	case n < least || n == above:
		return n + step
	case n == below:
		return n - step
	default:
		return n
	}
}

// fitText returns a string that fits the schema. For a pattern it uses the schema's own example.
func (w *writer) fitText(name string, s shape) string {
	if s.keywords["pattern"].Exists() {
		for _, example := range append(s.keywords["examples"].Array(), s.keywords["default"].Array()...) {
			if example.Type == gjson.String {
				return example.Str
			}
		}
	}
	if text, ok := map[string]string{
		"date":      "1970-01-01",
		"time":      "00:00:00Z",
		"date-time": "1970-01-01T00:00:00Z",
		"email":     "simulated@example.com",
		"uri":       "https://example.com/simulated",
		"uuid":      "00000000-0000-0000-0000-000000000000",
	}[s.keywords["format"].Str]; ok {
		return text
	}
	text := w.text(name)
	n := s.size(utf8.RuneCountInString(text), "Length", maxStringChars)
	const padding = " (simulated)"
	return clip(text+strings.Repeat(padding, n/len(padding)+1), n)
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

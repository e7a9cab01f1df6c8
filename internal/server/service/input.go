package service

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"delibera/internal/engine/debate"
	"delibera/internal/engine/evidence"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// documents lays out a request's input for reading. A string of several lines,
// such as a diff, becomes a document of its own with real line breaks, so that
// it can be quoted; the other members of inputData are listed together.
func documents(m api.DebateInput) (docs []evidence.Document, warnings []string) {
	const maxNameBytes, maxDocuments = 100, 16
	add := func(name, text string) {
		if strings.TrimSpace(text) != "" {
			docs = append(docs, evidence.Document{Name: name, Text: text})
		}
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(m.InputData, &members) != nil {
		add("inputData", textOf(m.InputData))
	}
	var rest strings.Builder
	for _, key := range slices.Sorted(maps.Keys(members)) {
		text := textOf(members[key])
		switch {
		case strings.EqualFold(key, "diff") && strings.TrimSpace(text) == "":
			warnings = append(warnings, "inputData.diff is empty: the council has no change to read")
		case strings.EqualFold(key, "diff"), len(key) <= maxNameBytes && len(docs) < maxDocuments &&
			members[key][0] == '"' && strings.Contains(text, "\n"):
			add(key, text)
		case text != "":
			fmt.Fprintf(&rest, "%s: %s\n", key, text)
		}
	}
	add("inputData", rest.String())
	add(debate.Background, m.KnowledgeText)
	return docs, slices.Compact(warnings)
}

// textOf is a JSON string's text, nothing for null, and any other value as JSON.
func textOf(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text
	}
	compact, _ := run.Encode(value) // It was decoded from JSON, so it encodes.
	return string(compact)
}

package simulated

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

// claimedNote finds the path in the opening of a workflow's task. It matches only
// a note planned here: a real model's task must never get made-up text.
var claimedNote = regexp.MustCompile(`(?m)^Its paths: (simulated/[a-z0-9-]+\.md)$`)

// A stage writes the replies for one stage of a workflow, which is a conversation with tools.
type stage struct {
	*writer
	prompt llm.Prompt
}

// turn is the next reply: one call, or else the closing sentence.
func (s stage) turn() (text string, call llm.CallPiece) {
	var said strings.Builder
	for _, m := range s.prompt.Messages {
		said.WriteString(m.Content() + "\n")
	}
	var note string
	if match := claimedNote.FindStringSubmatch(said.String()); match != nil && s.offered("file_write") {
		note = match[1]
	}
	switch {
	case s.due("file_list"):
		return "", llm.CallPiece{Name: "file_list", Arguments: "{}"}
	case note != "" && s.due("file_read") && s.due("file_write") && strings.Count(said.String(), note) > 1:
		// A second mention, in a file list or in the result of a write, means that the note exists.
		return "", llm.CallPiece{Name: "file_read", Arguments: `{"path": ` + quote(note) + `}`}
	case note != "" && s.due("file_write"):
		content := "# Simulated note\n\nNo model wrote this file, and it is safe to delete. The request was:\n\n> " + s.request() + "\n"
		return "", llm.CallPiece{Name: "file_write", Arguments: `{"path": ` + quote(note) + `, "content": ` + quote(content) + `}`}
	case s.due("task_decompose"):
		return "", llm.CallPiece{Name: "task_decompose", Arguments: s.plan()}
	case s.due("emit_artifact"):
		s.root, s.staged = gjson.ParseBytes(s.tool("emit_artifact").Schema), true
		return "", llm.CallPiece{Name: "emit_artifact", Arguments: s.value("", s.root, 0)}
	}
	return "This stage was simulated: no model read the request or did its work.", llm.CallPiece{}
}

func (s stage) tool(name string) llm.Tool {
	for _, tool := range s.prompt.Tools {
		if tool.Name == name {
			return tool
		}
	}
	return llm.Tool{}
}

func (s stage) offered(name string) bool { return s.tool(name).Name != "" }

// due reports whether a tool is offered and has not been called. A failed call is not repeated, because
// it would fail again.
func (s stage) due(name string) bool {
	return s.offered(name) && !slices.ContainsFunc(s.prompt.Messages, func(m llm.Message) bool { return m.Answers.Name == name })
}

func (s stage) request() string {
	return clip(strings.Join(strings.Fields(s.question), " "), maxLineChars)
}

// plan returns two tasks, the second depending on the first. A random suffix keeps their names apart
// from those of another plan for the same request.
func (s stage) plan() string {
	const maxSlug = 32
	words := strings.FieldsFunc(strings.ToLower(s.request()), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := cmp.Or(strings.TrimSuffix(clip(strings.Join(words, "-"), maxSlug), "-"), "request")
	suffix := fmt.Sprintf("%04x", s.rand.IntN(1<<16))
	task := func(kind, after string) string {
		return fmt.Sprintf(`{"id": "%s-%s", "title": %s, "description": "No model planned this task.", `+
			`"depends_on": [%s], "affected_paths": ["simulated/%s-%s-%s.md"]}`,
			kind, suffix, quote("Simulated "+kind+": "+s.request()), after, slug, kind, suffix)
	}
	return `{"tasks": [` + task("outline", "") + ", " + task("summary", quote("outline-"+suffix)) + `]}`
}

package workflow

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"delibera/internal/llm"
	"delibera/internal/modelstep"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = template.Must(template.New("").
	Funcs(template.FuncMap{"fence": llm.Fence, "join": strings.Join}).
	ParseFS(promptFiles, "prompts/*.tmpl"))

// An opening is all that a visit is told before its first turn. It is taken from
// the state once, so that it stays the same for a provider's prompt cache.
type opening struct {
	Stage     Stage
	Task      *Task
	Request   string
	Notes     string
	Protected []string
	Plan      string
	Artifacts string
	Diff      string
}

func (s *session) opening(c *conversation) opening {
	o := opening{Stage: c.stage, Request: s.spec.Request, Notes: s.state.project.Notes, Protected: s.state.project.Protected, Diff: c.diff}
	if task := s.state.Tasks.find(s.state.visit().Task); task != nil {
		o.Task = new(*task)
	}
	for _, t := range s.state.Tasks {
		o.Plan += fmt.Sprintf("%s [%s] %s\n", t.ID, t.Status, t.Title)
	}
	for _, a := range s.state.Artifacts {
		if a.Task == "" {
			o.Artifacts += fmt.Sprintf("%s: %s\n", a.Name, a.Content)
		}
	}
	return o
}

func (o opening) render(name string) string {
	var b strings.Builder
	if err := prompts.ExecuteTemplate(&b, name+".tmpl", o); err != nil {
		panic(err) // the templates and the type that fills them are compiled in
	}
	return strings.TrimSpace(b.String())
}

const cut = "\n[cut to fit]"

func within(text string, tokens int) string {
	if head := llm.Head(text, tokens); head != text {
		return head + cut
	}
	return text
}

// prompt fits the conversation in room. The task, the request and a diff under
// review are never cut. What goes is the oldest of the files' contents, and then
// the oldest turns.
func (c *conversation) prompt(room int) (llm.Prompt, error) {
	o := c.opening
	o.Notes, o.Plan, o.Artifacts = within(o.Notes, room/8), within(o.Plan, room/16), within(o.Artifacts, room/4)
	prompt := llm.Prompt{
		System:   o.render("system"),
		Messages: append([]llm.Message{{Role: llm.User, Text: o.render("opening")}}, c.messages...),
		Tools:    offer(c.stage),
	}
	// The last turn stays whole: it is what the model must answer.
	last := len(prompt.Messages) - 1
	for last > 0 && prompt.Messages[last].Role != llm.Assistant {
		last--
	}
	for i := 1; i < last && prompt.Tokens() > room; i++ {
		prompt.Messages[i] = faded(prompt.Messages[i])
	}
	for last > 1 && prompt.Tokens() > room {
		turn := 1 + slices.IndexFunc(prompt.Messages[2:], func(m llm.Message) bool { return m.Role == llm.Assistant })
		prompt.Messages, last = slices.Delete(prompt.Messages, 1, 1+turn), last-turn
	}
	// Failing that, it can at least be told to ask for less.
	for i := max(1, last); i < len(prompt.Messages) && prompt.Tokens() > room; i++ {
		prompt.Messages[i] = faded(prompt.Messages[i])
	}
	if need := prompt.Tokens(); need > room {
		return prompt, fmt.Errorf("%w: stage %s needs about %d tokens, and %s has room for %d: give it a larger window, "+
			"or have a council review a long diff", modelstep.ErrNoRoom, c.stage.ID, need, c.model, room)
	}
	return prompt, nil
}

// faded is a message without its long parts.
func faded(m llm.Message) llm.Message {
	const keepTokens = 80
	if m.Role == llm.ToolOutput && llm.Tokens(m.Text) > keepTokens {
		m.Text = "[This output was dropped to fit your window. Call the tool again if you need it, one call at a time.]"
	}
	m.Text, m.Calls = within(m.Text, keepTokens), slices.Clone(m.Calls)
	for i, call := range m.Calls {
		if llm.Tokens(string(call.Arguments)) > keepTokens {
			m.Calls[i].Arguments = json.RawMessage(`{"note":"dropped to fit your window"}`)
		}
	}
	return m
}

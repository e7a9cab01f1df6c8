package workflow

import (
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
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

func (s *session) opening(stage Stage, diff string) opening {
	o := opening{Stage: stage, Request: s.spec.Request, Notes: s.state.project.Notes, Protected: s.state.project.Protected, Diff: diff}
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

const (
	// pagesInRoom is how many pages of files fit in a model's room.
	pagesInRoom = 3
	// callTokens is set aside for each call's short answer, or a page's frame.
	callTokens = 150
)

// trimmed renders the opening with room for its background. The task, the
// request and a diff under review are never cut.
func (o opening) trimmed(room int) llm.Prompt {
	o.Notes, o.Plan, o.Artifacts = within(o.Notes, room/8), within(o.Plan, room/16), within(o.Artifacts, room/3)
	if o.Task != nil {
		task := *o.Task
		task.Summary, task.Feedback = within(task.Summary, room/16), slices.Clone(task.Feedback)
		// The newest feedback has the most room, and each before it half as much.
		share := room / 8
		for i, feedback := range slices.Backward(task.Feedback) {
			task.Feedback[i], share = within(feedback, share), share/2
		}
		o.Task = &task
	}
	return llm.Prompt{System: o.render("system"), Messages: []llm.Message{{Role: llm.User, Text: o.render("opening")}}, Tools: toolsOf(o.Stage)}
}

// prompt is the opening, whose background shares what the rest leaves of room.
func (o opening) prompt(room int) llm.Prompt { return o.trimmed(max(0, room-o.trimmed(0).Tokens())) }

// fits reports whether a model has room for the opening and for a page of a file.
func (o opening) fits(model llm.Model) error {
	if need := o.trimmed(0).Tokens() + model.Room()/pagesInRoom; need > model.Room() {
		return noRoom(o.Stage, need, model, model.Room())
	}
	return nil
}

func noRoom(stage Stage, need int, model llm.Model, room int) error {
	advice := "shorten the request"
	if stage.Review {
		advice = "have a council review a long diff"
	}
	return fmt.Errorf("%w: stage %s needs about %d tokens, and %s has room for %d: give it a larger window, or %s",
		modelstep.ErrNoRoom, stage.ID, need, model, room, advice)
}

// CheckFit finds a request that is too long for every model that a stage could have.
func (s Spec) CheckFit() error {
	for _, stage := range s.Graph.Stages {
		if stage.Council != "" {
			continue
		}
		o := opening{Stage: stage, Request: s.Request}
		routed := stage.ToolHeavy && slices.ContainsFunc(s.ToolModels, func(m llm.Model) bool { return o.fits(m) == nil })
		if err := o.fits(s.Models[stage.ID]); err != nil && !routed {
			return err
		}
	}
	return nil
}

// roomForOutputs is how much the calls of the last reply may bring back, if the
// next prompt is to show all of it.
func (c *conversation) roomForOutputs() int {
	room, reply := c.model.Room(), c.messages[len(c.messages)-1]
	return room - c.opening.prompt(room).Tokens() - size(shortened(reply)) - callTokens*len(reply.Calls)
}

// size is what a message adds to a prompt.
func size(m llm.Message) int {
	return llm.Prompt{Messages: []llm.Message{m}}.Tokens() - llm.Prompt{}.Tokens()
}

// prompt fits the conversation in room. It drops the oldest thinking first, then the oldest
// files' contents, and then the oldest turns. It also returns how many tool outputs it dropped.
func (c *conversation) prompt(room int) (prompt llm.Prompt, dropped int, err error) {
	prompt, messages := c.opening.prompt(room), slices.Clone(c.messages)
	need := prompt.Tokens()
	// The last turn stays whole: it is what the model must answer.
	last := 0
	for i, m := range messages {
		if need += size(m); m.Role == llm.Assistant {
			last = i
		}
	}
	for i := 0; i < len(messages) && need > room; i++ {
		// The last turn's thinking is worth a page of older results, and no more.
		if saved := size(messages[i]) - size(messages[i].WithoutThinking()); saved > 0 && (i < last || saved > room/pagesInRoom) {
			messages[i].Thought, need = nil, need-saved
		}
	}
	shorten := func(messages []llm.Message) {
		for i := 0; i < len(messages) && need > room; i++ {
			if need -= size(messages[i]); messages[i].Role == llm.ToolOutput {
				dropped++
			}
			messages[i] = shortened(messages[i])
			need += size(messages[i])
		}
	}
	shorten(messages[:last])
	first := 0
	for ; first < last && (need > room || messages[first].Role != llm.Assistant); first++ {
		need -= size(messages[first])
	}
	// If even that is too long, the last turn is shortened too, so that the model can
	// be told to ask for less.
	shorten(messages[last:])
	if need > room {
		return prompt, dropped, noRoom(c.stage, need, c.model, room)
	}
	prompt.Messages = append(prompt.Messages, messages[first:]...)
	return prompt, dropped, nil
}

// shortened is a message without its long parts.
func shortened(m llm.Message) llm.Message {
	const keepTokens = 80
	if m.Role == llm.ToolOutput && llm.Tokens(m.Text) > keepTokens {
		m.Text = "[This output was dropped to fit your window. Call the tool again if you need it, one call at a time.]"
	}
	m.Text, m.Calls, m.Thought = within(m.Text, keepTokens), slices.Clone(m.Calls), nil
	for i, call := range m.Calls {
		if llm.Tokens(string(call.Arguments)) > keepTokens {
			m.Calls[i].Arguments = json.RawMessage(`{"note":"dropped to fit your window"}`)
		}
	}
	return m
}

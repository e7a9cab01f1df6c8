package tui

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
)

const maxWorkspaceBytes = 255 // This is the limit on a folder's name.

// A form is the page that starts a run.
type form struct {
	*env
	chosen          int
	text, workspace *composer
	// inWorkspace says that the cursor is in the workspace's field.
	inWorkspace bool
	approval    debate.Approval
	// sending makes the form ignore keys, so that a second enter does not start a second run.
	sending bool
}

type startedMsg struct {
	run api.Run
	err error
}

func newForm(e *env) *form {
	f := &form{env: e, text: newComposer(api.MaxQuestionBytes), workspace: newComposer(maxWorkspaceBytes), approval: debate.ApprovalNever}
	f.workspace.insert(e.Workspace)
	return f
}

func (f *form) choice() Choice { return f.Choices[f.chosen] }

func (f *form) field() *composer {
	if f.inWorkspace {
		return f.workspace
	}
	return f.text
}

func (f *form) update(msg tea.Msg) tea.Cmd {
	if started, ok := msg.(startedMsg); ok {
		f.sending = false
		if started.err != nil {
			return send(failure{started.err})
		}
		f.text.area.Reset()
		f.inWorkspace = false
		return send(openMsg{started.run.ID()})
	}
	if f.sending {
		return nil
	}
	var key string
	if press, ok := msg.(tea.KeyPressMsg); ok {
		key = press.String()
	}
	switch tall := f.field().tall(); {
	case key == "enter":
		return f.submit()
	case key == "ctrl+p", key == "up" && !tall:
		f.choose(-1)
	case key == "ctrl+n", key == "down" && !tall:
		f.choose(1)
	case key == "tab", key == "shift+tab":
		f.tab()
	default:
		return f.field().update(msg)
	}
	return nil
}

func (f *form) choose(step int) {
	f.chosen = (f.chosen + step + len(f.Choices)) % len(f.Choices)
	f.inWorkspace = f.inWorkspace && f.choice().Workflow
}

// tab switches between the two fields for a workflow, and to the next approval mode for a council.
func (f *form) tab() {
	if f.choice().Workflow {
		f.inWorkspace = !f.inWorkspace
		return
	}
	modes := []debate.Approval{debate.ApprovalNever, debate.ApprovalAlways, debate.ApprovalOnSplit}
	f.approval = modes[(slices.Index(modes, f.approval)+1)%len(modes)]
}

func (f *form) submit() tea.Cmd {
	req := Request{Choice: f.choice(), Text: f.text.value(), Workspace: f.workspace.value(), Approval: f.approval}
	switch {
	case req.Text == "":
		f.inWorkspace = false
		return nil
	case req.Choice.Workflow && req.Workspace == "":
		f.inWorkspace = true
		return send(failure{errors.New("name the workspace that the session is to work in")})
	}
	f.sending = true
	return func() tea.Msg {
		started, err := f.server.Start(f.ctx, req)
		return startedMsg{started, err}
	}
}

func (f *form) hints() []hint {
	choose, tab := hint{"↑↓", "choose"}, hint{"tab", "approval"}
	if f.field().tall() {
		choose.key = "ctrl+n/p"
	}
	if f.choice().Workflow {
		tab.does = "field"
	}
	return []hint{{"enter", "start"}, choose, tab, {"ctrl+r", "recent"}, {"ctrl+j", "new line"}, {"alt+backspace", "delete word"}}
}

func (f *form) draw(width, height int) ([]string, *tea.Cursor) {
	fields, cursor := f.drawFields(width, height)
	room := height - len(fields)
	list, at := f.drawChoices()
	// The list comes first, and the details have what room it leaves.
	menu := slices.Clone(around(list, at, room))
	for _, detail := range f.drawDetails(width) {
		if len(menu)+len(detail) <= room {
			menu = append(menu, detail...)
		}
	}
	return append(fill(menu, room), fields...), shift(cursor, 0, room)
}

func (f *form) drawFields(width, height int) ([]string, *tea.Cursor) {
	choice := f.choice()
	text := frame{
		title: "Ask " + choice.ID, note: "approval: " + string(f.approval), placeholder: "What should the council decide?",
		focused: !f.inWorkspace, least: 2, most: height/2 - 2,
	}
	if choice.Workflow {
		text.title, text.note, text.placeholder = "Request for "+choice.ID, "", "What should be done?"
	}
	if f.sending {
		text.note = "starting…"
	}
	rows, cursor := f.text.draw(width, text)
	if !choice.Workflow {
		return rows, cursor
	}
	above, workspaceCursor := f.workspace.draw(width, frame{
		title: "Workspace", placeholder: "A folder under the server's workspace root", focused: f.inWorkspace, least: 1, most: 1,
	})
	cursor = shift(cursor, 0, len(above))
	if f.inWorkspace {
		cursor = workspaceCursor
	}
	return append(above, rows...), cursor
}

// drawChoices also returns the row of the chosen one.
func (f *form) drawChoices() (rows []string, at int) {
	const maxName = 30
	column := 0
	for _, choice := range f.Choices {
		column = max(column, screen.Plain.Of(choice.ID).Head(maxName).Width()+2)
	}
	for i, choice := range f.Choices {
		if i == 0 || choice.Workflow != f.Choices[i-1].Workflow {
			heading := "Councils debate a question"
			if choice.Workflow {
				heading = "Workflows change a workspace"
			}
			rows = append(rows, paint(screen.Accent.Of(heading)))
		}
		if i == f.chosen {
			at = len(rows)
		}
		mark, style := pointer(i == f.chosen)
		rows = append(rows, paint(mark, style.Of(choice.ID).Head(maxName).Pad(column), screen.Dim.Of(choice.Description).Flat()))
	}
	return rows, at
}

func (f *form) drawDetails(width int) [][]string {
	choice, label := f.choice(), "Members: "
	if choice.Workflow {
		label = "Stages: "
	}
	return [][]string{
		{""},
		wrap(width, screen.Dim.Of(label), screen.Plain.Of(strings.Join(choice.Parts, ", ")).Flat()),
		wrap(width, screen.Dim.Of(choice.Description).Flat()),
	}
}

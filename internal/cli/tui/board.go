package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

// A board shows the status of a session's stages and tasks.
type board struct {
	*workflow.State
	// stages are those of the workflow, in its order.
	stages []string
	// busy marks what is under way, or was when the session stopped.
	busy screen.Span
}

// board reports false for a run that is not a session.
func (w *watch) board() (board, bool) {
	session, isSession := w.run.(*api.Session)
	progress, hasState := w.view.(interface{ State() *workflow.State })
	if !isSession || !hasState {
		return board{}, false
	}
	b := board{State: progress.State(), busy: w.Spinner()}
	switch {
	case w.atGate():
		b.busy = screen.Warn.Of("?")
	case !w.active():
		b.busy = screen.Bad.Of("✗")
	}
	for _, choice := range w.Choices {
		if choice.Workflow && choice.ID == session.Workflow {
			b.stages = slices.Clone(choice.Parts)
		}
	}
	// The graph may have changed since the session began.
	for _, visit := range b.Visits {
		if !slices.Contains(b.stages, string(visit.Stage)) {
			b.stages = append(b.stages, string(visit.Stage))
		}
	}
	return b, true
}

// stage is a stage's name, marked by its latest visit.
func (b board) stage(id string) (row string, current bool) {
	var status workflow.VisitStatus
	for _, visit := range b.Visits {
		if string(visit.Stage) == id {
			status = visit.Status
		}
	}
	switch status {
	case "":
		return marked(screen.Dim.Of("○"), screen.Dim, id), false
	case workflow.Running:
		return marked(b.busy, screen.Bold, id), true
	case workflow.Completed:
		return marked(screen.Good.Of("✓"), screen.Plain, id), false
	default:
		return marked(screen.Bad.Of("✗"), screen.Plain, id), false
	}
}

func (b board) task(t workflow.Task) string {
	switch name := t.ID + " " + t.Title; t.Status {
	case workflow.TaskPending:
		return marked(screen.Dim.Of("○"), screen.Dim, name)
	case workflow.TaskClaimed:
		return marked(b.busy, screen.Bold, name)
	case workflow.TaskDone:
		return marked(screen.Accent.Of("●"), screen.Plain, name)
	default:
		return marked(screen.Good.Of("✓"), screen.Plain, name)
	}
}

func marked(mark screen.Span, style screen.Style, name string) string {
	return paint(mark, screen.Plain.Of(" "), style.Of(name).Flat())
}

// finished is how many tasks have been carried out.
func (b board) finished() (n int) {
	for _, t := range b.Tasks {
		if t.Status == workflow.TaskDone || t.Status == workflow.TaskApproved {
			n++
		}
	}
	return n
}

// strip is the board in one row, for a narrow window. The current stage is always in it.
func (b board) strip(width int) string {
	var stages, tasks string
	if len(b.Tasks) > 0 {
		tasks = paint(screen.Dim.Sprintf("tasks %d/%d", b.finished(), len(b.Tasks)))
	}
	for _, id := range b.stages {
		row, current := b.stage(id)
		if current && ansi.StringWidth(stages+row+tasks)+2 > width {
			stages = "… "
		}
		stages += row + "  "
	}
	return spread(width, strings.TrimSpace(stages), tasks)
}

// column is the board beside the transcript.
func (b board) column(height int) []string {
	rows := []string{paint(screen.Accent.Of("Stages"))}
	for _, id := range b.stages {
		row, _ := b.stage(id)
		rows = append(rows, row)
	}
	if len(b.Tasks) == 0 {
		return rows
	}
	rows = append(rows, "", paint(screen.Accent.Of("Tasks"), screen.Dim.Sprintf(" %d/%d", b.finished(), len(b.Tasks))))
	tasks := make([]string, len(b.Tasks))
	for i, t := range b.Tasks {
		tasks[i] = b.task(t)
	}
	return append(rows, around(tasks, b.finished(), height-len(rows))...)
}

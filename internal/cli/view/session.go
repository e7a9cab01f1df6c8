package view

import (
	"fmt"
	"strings"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A sessionProgress shows a session as a heading for each stage, and one row for each tool call, however much the call
// returned.
type sessionProgress struct {
	screen *screen.Screen
	state  workflow.State
	// call is the tool call that was assessed last. Its result is the next entry.
	call workflow.Assessment
}

func (v *sessionProgress) Apply(event api.Event) (gate bool, err error) {
	if event.Name != api.EventEntry {
		return false, nil
	}
	var e run.Entry
	if err := withEvent(event, func(entry run.Entry) { e = entry }); err != nil {
		return false, err
	}
	if e.Type == workflow.TypeProject {
		v.state = workflow.State{} // This is the first entry, so the stream is starting or starting over.
	}
	if err := v.state.Apply(e); err != nil {
		return false, err
	}
	return e.Type == run.TypeGate || e.Type == run.TypeDecision, v.show(e)
}

// State is what has been read of the session so far. The terminal UI draws its board from it.
func (v *sessionProgress) State() *workflow.State { return &v.state }

func (v *sessionProgress) show(e run.Entry) error {
	switch e.Type {
	case workflow.TypeStage:
		return withData(e, func(visit workflow.Visit) { v.screen.Print(v.title(visit)...) })
	case workflow.TypeRoute:
		return withData(e, v.showRoute)
	case workflow.TypeAssessment:
		return withData(e, func(a workflow.Assessment) { v.call = a })
	case workflow.TypeResult:
		return withData(e, v.showResult)
	case workflow.TypeExit:
		return withData(e, v.showExit)
	case run.TypeDecision:
		return withData(e, func(d run.Decision) {
			v.row(screen.Dim.Of("·"), "gate", screen.Plain.Sprintf("%s %s", d.Answer, d.Note))
		})
	case debate.TypeTurn:
		m, err := debate.MessageOf(e)
		if m.Error != "" {
			v.row(screen.Bad.Of("✗"), string(m.Role), screen.Warn.Of("abstained: "+m.Error))
		} else if err == nil {
			v.row(screen.Good.Of("✓"), string(m.Role), screen.Plain.Sprintf("%s: %s", m.Vote, m.Reason))
		}
		return err
	default:
		return nil
	}
}

func withData[T any](e run.Entry, use func(T)) error {
	v, err := run.Decode[T](e)
	if err == nil {
		use(v)
	}
	return err
}

func (v *sessionProgress) title(visit workflow.Visit) screen.Line {
	line := screen.Line{screen.Bold.Of(string(visit.Stage)).Flat()}
	for i, task := range v.state.Tasks {
		if task.ID == visit.Task {
			line = append(line, screen.Plain.Of("  "), screen.Accent.Sprintf("%s %s", task.ID, task.Title).Flat(),
				screen.Dim.Sprintf("  task %d of %d", i+1, len(v.state.Tasks)))
		}
	}
	return line
}

func (v *sessionProgress) row(mark screen.Span, name string, detail screen.Span) {
	const nameWidth, margins = 17, 4
	v.screen.Print(screen.Plain.Of("  "), mark, screen.Plain.Of(" "), screen.Plain.Of(name).Head(nameWidth-1).Pad(nameWidth),
		detail.Head(v.screen.Width()-nameWidth-margins))
}

func (v *sessionProgress) showRoute(route workflow.Route) {
	for _, cause := range route.PassedOver {
		v.row(screen.Warn.Of("!"), "passed over", screen.Warn.Of(cause))
	}
	v.row(screen.Dim.Of("·"), "model", screen.Dim.Sprintf("%s: %s", route.Model, route.Reason))
}

func (v *sessionProgress) showResult(r workflow.ToolResult) {
	mark, style, detail := screen.Good.Of("✓"), screen.Plain, v.call.Path
	switch {
	case !r.OK:
		mark, style, detail = screen.Bad.Of("✗"), screen.Warn, r.Output
		if !strings.Contains(detail, v.call.Path) {
			detail = v.call.Path + ": " + detail
		}
	case r.Wrote != nil:
		detail += " (" + Count(r.Wrote.Bytes, "byte") + ")"
	case r.Artifact != nil:
		detail = r.Artifact.Name
	case len(r.Tasks) > 0:
		detail = Count(len(r.Tasks), "task")
	case len(r.Granted) > 0:
		detail = strings.Join(r.Granted, ", ")
	}
	if v.call.Salvaged {
		detail = "(salvaged) " + detail
	}
	v.row(mark, string(r.Tool), style.Of(detail))
	switch {
	case r.Artifact != nil:
		v.screen.Detail(string(r.Artifact.Content))
	case r.OK:
		v.screen.Detail(r.Output)
	}
	for _, task := range r.Tasks {
		v.row(screen.Plain.Of(" "), "", screen.Accent.Sprintf("%s %s", task.ID, task.Title))
	}
}

func (v *sessionProgress) showExit(exit workflow.Exit) {
	switch review := exit.Review; {
	case exit.Status != workflow.Completed:
		v.row(screen.Bad.Of("✗"), string(exit.Status), screen.Warn.Of(exit.Summary))
	case review != nil && review.Approved:
		v.row(screen.Good.Of("✓"), "approved", screen.Plain.Of(review.Summary))
	case review != nil:
		v.row(screen.Warn.Of("!"), "sent back", screen.Plain.Of(review.Summary))
	case exit.Summary != "":
		v.row(screen.Good.Of("✓"), "done", screen.Plain.Of(exit.Summary))
	}
	v.screen.Print()
}

func (v *sessionProgress) Rows(spinner screen.Span) []screen.Line {
	return []screen.Line{{screen.Plain.Of("  "), spinner, screen.Dim.Of(" working")}}
}

// printSession prints what a session has come to so far.
func printSession(out *screen.Screen, r api.Run) {
	s := r.(*api.Session)
	if s.State != nil {
		if s.Simulated {
			out.Print(screen.Warn.Of("SIMULATED: no model did this work.\n"))
		}
		out.Print(screen.Bold.Of("Session: "), statusSpan(s.Status), screen.Plain.Sprintf(", with %s and %s written",
			Count(len(s.Tasks), "task"), Count(len(s.Files), "file")))
		printWork(out, s.State)
	}
	if s.PendingApproval != nil {
		out.Print()
		PrintGate(out, *s.PendingApproval)
	}
}

func printWork(out *screen.Screen, state *workflow.State) {
	var stages []string
	for _, visit := range state.Visits {
		stage := strings.TrimSpace(string(visit.Stage) + " " + visit.Task)
		if visit.Status != workflow.Completed {
			stage += " (" + string(visit.Status) + ")"
		}
		stages = append(stages, stage)
	}
	out.Block("  ", screen.Dim.Of(strings.Join(stages, " → ")))
	Bullets(out, "Tasks", state.Tasks, func(t workflow.Task) string {
		text := fmt.Sprintf("%s %s (%s)\npaths: %s", t.ID, t.Title, t.Status, strings.Join(t.Paths, ", "))
		if len(t.DependsOn) > 0 {
			text += "\nafter: " + strings.Join(t.DependsOn, ", ")
		}
		return text
	})
	Bullets(out, "Files", state.Files, func(f workflow.File) string {
		return fmt.Sprintf("%s (%s, by %s)", f.Path, Count(f.Bytes, "byte"), f.Task)
	})
	Bullets(out, "Artifacts (--format json has their content)", state.Artifacts, func(a workflow.Artifact) string {
		return strings.TrimSpace(a.Name + " " + a.Task)
	})
}

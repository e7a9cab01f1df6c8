// Package tui is the full-screen program that starts and follows debates and
// workflow sessions. It lays out what the command line's views print, and takes
// the keys. Text reaches the terminal only as a [screen.Span], and so through
// package plain.
package tui

import (
	"context"
	"io"
	"iter"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A Server is the API, for runs of both kinds.
type Server interface {
	// Recent lists the latest runs, newest first.
	Recent(context.Context) ([]Standing, error)
	Start(context.Context, Order) (run.ID, error)
	// Open finds a run that will print its progress to one screen, and its report to the other.
	Open(ctx context.Context, id run.ID, progress, report *screen.Screen) (Run, error)
}

// A Run is a debate or a session as it was when fetched.
type Run interface {
	Standing() Standing
	Refresh(context.Context) (Run, error)
	Follow(context.Context) (View, iter.Seq2[api.Event, error])
	Cancel(context.Context) error
	Decide(context.Context, api.Decision) error
	// Report prints the result, or what a gate proposes. It calls no server.
	Report(context.Context) error
}

// A View shows a run's progress.
type View struct {
	// Apply prints what an event settles. It reports whether a gate has opened or closed.
	Apply func(api.Event) (gate bool, err error)
	// Rows are what is under way, the first being a heading.
	Rows func(spinner screen.Span) []screen.Line
	// Work is what Apply has read of a session of the Workflow. It is nil for a debate.
	Work     *workflow.State
	Workflow string
}

// A Standing is what is shown of any run.
type Standing struct {
	ID run.ID
	// Noun is "debate" or "session", and Title is the council or the workflow.
	Noun, Title, Label string
	Status             run.Status
	// Badge is the status or the verdict, in a word.
	Badge      screen.Span
	Age, Spent string
	// Notice says why nothing is happening, and Failure why nothing will.
	Notice, Failure string
	Warnings        []string
	Gate            *api.PendingApproval
}

// A Choice is a council or a workflow that can be put to work.
type Choice struct {
	ID, Description string
	Workflow        bool
	// Cast are its members or its stages.
	Cast []string
}

// An Order is what a person has asked for.
type Order struct {
	Choice Choice
	Text   string
	// Workspace is for a workflow, and Approval for a council.
	Workspace string
	Approval  debate.Approval
}

// Options say what the program opens with.
type Options struct {
	// Choices must not be empty. The first is selected.
	Choices []Choice
	// Address names the server. It is empty for one that ends with the program.
	Address   string
	Workspace string
	// Spinner is the present frame of the mark of work under way.
	Spinner func() screen.Span
}

// Show takes over a terminal until the person quits or ctx ends.
func Show(ctx context.Context, server Server, opts Options, in io.Reader, out io.Writer) error {
	calls, stop := context.WithCancel(ctx)
	defer stop()
	program := tea.NewProgram(newModel(calls, server, opts),
		tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out), tea.WithoutSignalHandler())
	_, err := program.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Package tui is the full-screen program that starts and follows debates and workflow sessions. It lays out what
// package view prints, and handles the keys. Text reaches the terminal only as a [screen.Span], which makes it safe. It
// imports its sibling packages and the API's types, and never package cli.
package tui

import (
	"context"
	"io"
	"iter"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A Server is the part of the API that the pages call.
type Server interface {
	// Recent lists the latest runs, newest first.
	Recent(context.Context) ([]api.Run, error)
	Start(context.Context, Request) (api.Run, error)
	Get(context.Context, run.ID) (api.Run, error)
	Cancel(context.Context, api.Run) error
	Approve(context.Context, api.Run, api.Decision) error
	// Stream returns a run's events, and the progress view that prints them to a screen.
	Stream(context.Context, api.Run, *screen.Screen) (view.Progress, iter.Seq2[api.Event, error])
}

// A Choice is a council or a workflow that the person can start.
type Choice struct {
	ID, Description string
	Workflow        bool
	// Parts are the council's members or the workflow's stages.
	Parts []string
}

// A Request is what a person has asked for.
type Request struct {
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
	// Spinner returns the current frame of the busy mark.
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

package cli

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/cli/tui"
	"delibera/internal/cli/view"
	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

func (inv *invocation) tuiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tui", Short: "Start and follow debates and sessions in a full-screen terminal",
		Long: `Start and follow debates and workflow sessions in a full-screen terminal.
The last line lists the keys. With a server, runs go on after you quit.`,
		Example: "  delibera tui --provider simulated",
		Args:    takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := debateFlags{flags: cmd.Flags()}
	modelFlags(cmd, &flags.model)
	workspace := cmd.Flags().StringP("workspace", "w", "", "the `name` to fill in as a session's workspace")
	cmd.RunE = inv.do(func(ctx context.Context, _ []string) error {
		if !inv.in.IsTerminal() || !inv.out.Live() {
			return errors.New("`delibera tui` needs a terminal; in a script, use `delibera ask` or `delibera session start`")
		}
		return inv.connect(ctx, embedOptions{model: flags.model, checkModel: true}, func(ctx context.Context) error {
			server := tuiServer{inv.client, inv, flags}
			choices, err := server.choices(ctx)
			if err != nil {
				return err
			}
			opts := tui.Options{Choices: choices, Workspace: *workspace, Spinner: func() screen.Span { return view.Spinner(time.Now()) }}
			if inv.embedded {
				defer server.cancelAll(ctx)
			} else {
				opts.Address = inv.client.Server()
			}
			return tui.Show(ctx, server, opts, inv.Stdin, inv.Stdout)
		})
	})
	return cmd
}

// A tuiServer is the client as a [tui.Server]. It starts and streams runs in the same way as the other commands.
type tuiServer struct {
	*client.Client
	invocation *invocation
	flags      debateFlags
}

func (t tuiServer) choices(ctx context.Context) (choices []tui.Choice, err error) {
	templates, err := t.Templates(ctx)
	if err != nil {
		return nil, err
	}
	if len(templates) == 0 {
		return nil, errors.New("the server has no councils")
	}
	for _, template := range templates {
		choice := tui.Choice{ID: template.TemplateID, Description: template.Description}
		for _, role := range template.MemberRoles {
			choice.Parts = append(choice.Parts, string(role))
		}
		if choice.ID == "general" {
			choices = slices.Insert(choices, 0, choice)
		} else {
			choices = append(choices, choice)
		}
	}
	graphs, err := t.Workflows(ctx)
	for _, graph := range graphs {
		choice := tui.Choice{ID: graph.ID, Description: graph.Description, Workflow: true}
		for _, stage := range graph.Stages {
			choice.Parts = append(choice.Parts, string(stage.ID))
		}
		choices = append(choices, choice)
	}
	if client.Status(err) == http.StatusNotFound {
		return choices, nil // The server has sessions turned off.
	}
	return choices, err
}

func (t tuiServer) Start(ctx context.Context, req tui.Request) (api.Run, error) {
	if req.Choice.Workflow {
		return client.Start(ctx, t.Client, workflow.Kind, api.CreateSession{Workflow: req.Choice.ID, Request: req.Text, Workspace: req.Workspace})
	}
	t.flags.template, t.flags.approval = req.Choice.ID, req.Approval
	create, err := t.invocation.debateRequest(ctx, &t.flags, api.DebateInput{Question: req.Text})
	if err != nil {
		return nil, err
	}
	return t.invocation.createDebate(ctx, create)
}

// cancelAll cancels the unfinished runs, so that an embedded server does not wait for model calls as it stops. If it
// fails, the exit only takes longer.
func (t tuiServer) cancelAll(ctx context.Context) {
	ctx, stop := withGrace(ctx)
	defer stop()
	runs, _ := t.Recent(ctx)
	for _, r := range runs {
		if !r.Info().Status.Finished() {
			_ = t.Cancel(ctx, r)
		}
	}
}

func (t tuiServer) Stream(ctx context.Context, r api.Run, to *screen.Screen) (view.Progress, iter.Seq2[api.Event, error]) {
	return t.invocation.stream(ctx, r, to)
}

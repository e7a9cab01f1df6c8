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
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (s *shell) tuiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tui", Short: "Start and follow debates and sessions in a full-screen terminal",
		Long: `Start and follow debates and workflow sessions in a full-screen terminal.
The last line lists the keys. With a server, runs go on after you quit.`,
		Example: "  delibera tui --provider simulated",
		Args:    takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	m := summons{flags: cmd.Flags()}
	modelFlags(cmd, &m.model)
	workspace := cmd.Flags().StringP("workspace", "w", "", "the `name` to fill in as a session's workspace")
	cmd.RunE = s.do(func(ctx context.Context, _ []string) error {
		if !s.atKeyboard() || !s.out.Live() {
			return errors.New("`delibera tui` needs a terminal; in a script, use `delibera ask` or `delibera session start`")
		}
		return s.connect(ctx, need{model: m.model, calls: true}, func(ctx context.Context, c *client.Client) error {
			server := tuiServer{s, c, m}
			choices, err := server.choices(ctx)
			if err != nil {
				return err
			}
			opts := tui.Options{Choices: choices, Workspace: *workspace, Spinner: func() screen.Span { return spinner(time.Now()) }}
			if s.embedded {
				defer server.cancelAll(ctx)
			} else {
				opts.Address = c.Server()
			}
			return tui.Show(ctx, server, opts, s.Stdin, s.Stdout)
		})
	})
	return cmd
}

// A tuiServer gives the terminal UI the same jobs and views as the other commands have.
type tuiServer struct {
	shell   *shell
	client  *client.Client
	summons summons
}

// unlessOff drops the error of a server that has no sessions.
func unlessOff(err error) error {
	if client.Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

func (t tuiServer) choices(ctx context.Context) (choices []tui.Choice, err error) {
	templates, err := t.client.Templates(ctx)
	if err != nil {
		return nil, err
	}
	if len(templates) == 0 {
		return nil, errors.New("the server has no councils")
	}
	for _, template := range templates {
		choice := tui.Choice{ID: template.TemplateID, Description: template.Description}
		for _, role := range template.MemberRoles {
			choice.Cast = append(choice.Cast, string(role))
		}
		if choice.ID == "general" {
			choices = slices.Insert(choices, 0, choice)
		} else {
			choices = append(choices, choice)
		}
	}
	graphs, err := t.client.Workflows(ctx)
	for _, graph := range graphs {
		choice := tui.Choice{ID: graph.ID, Description: graph.Description, Workflow: true}
		for _, stage := range graph.Stages {
			choice.Cast = append(choice.Cast, string(stage.ID))
		}
		choices = append(choices, choice)
	}
	return choices, unlessOff(err)
}

func (t tuiServer) Start(ctx context.Context, order tui.Order) (run.ID, error) {
	if order.Choice.Workflow {
		session, err := t.client.CreateSession(ctx, api.CreateSession{Workflow: order.Choice.ID, Request: order.Text, Workspace: order.Workspace})
		return session.SessionID, err
	}
	t.summons.template, t.summons.approval = order.Choice.ID, order.Approval
	req, err := t.shell.request(ctx, t.client, &t.summons, api.Matter{Question: order.Text})
	if err != nil {
		return "", err
	}
	d, err := create(ctx, t.client, req)
	return d.DebateID, err
}

// jobs are the latest runs of both kinds, newest first.
func (t tuiServer) jobs(ctx context.Context) (jobs []job, err error) {
	page := api.Page{Size: api.MaxPageSize}
	debates, _, err := t.client.List(ctx, api.Filter{}, page)
	if err != nil {
		return nil, err
	}
	for _, d := range debates {
		jobs = append(jobs, &debateJob{t.shell, t.client, d})
	}
	sessions, _, err := t.client.Sessions(ctx, api.SessionFilter{}, page)
	for _, session := range sessions {
		jobs = append(jobs, &sessionJob{t.shell, t.client, session})
	}
	slices.SortStableFunc(jobs, func(a, b job) int { return b.standing().createdAt.Compare(a.standing().createdAt) })
	return jobs, unlessOff(err)
}

func (t tuiServer) Recent(ctx context.Context) ([]tui.Standing, error) {
	jobs, err := t.jobs(ctx)
	runs := make([]tui.Standing, len(jobs))
	for i, j := range jobs {
		runs[i] = tuiRun{j}.Standing()
	}
	return runs, err
}

// cancelAll keeps an embedded server from waiting, as it stops, for answers that
// nobody will read. If it fails, the exit only takes longer.
func (t tuiServer) cancelAll(ctx context.Context) {
	ctx, stop := linger(ctx)
	defer stop()
	jobs, _ := t.jobs(ctx)
	for _, j := range jobs {
		if unfinished(j.standing().status) {
			_ = j.cancel(ctx)
		}
	}
}

func (t tuiServer) Open(ctx context.Context, id run.ID, progress, report *screen.Screen) (tui.Run, error) {
	own := *t.shell
	own.log, own.out = progress, report
	j, err := own.find(ctx, t.client, string(id))
	return tuiRun{j}, err
}

// A tuiRun is a [job] as a [tui.Run].
type tuiRun struct{ job }

func (r tuiRun) Standing() tui.Standing {
	at := r.standing()
	badge := statusSpan(at.status)
	if j, ok := r.job.(*debateJob); ok && at.status == run.Completed {
		badge = outcomeSpan(j.debate)
	}
	return tui.Standing{
		ID: at.id, Noun: at.noun, Title: at.title, Label: at.label, Status: at.status, Badge: badge,
		Age: age(at.createdAt), Spent: spent(at), Notice: at.delay(), Failure: at.failure, Warnings: at.warnings, Gate: at.gate,
	}
}

func (r tuiRun) Refresh(ctx context.Context) (tui.Run, error) {
	latest, err := r.refresh(ctx)
	return tuiRun{latest}, err
}

func (r tuiRun) Follow(ctx context.Context) (tui.View, iter.Seq2[api.Event, error]) {
	view, events := r.follow(ctx)
	shown := tui.View{Apply: view.apply, Rows: view.rows}
	if j, ok := r.job.(*sessionJob); ok {
		shown.Work, shown.Workflow = &view.(*sessionView).state, j.session.Workflow
	}
	return shown, events
}

func (r tuiRun) Cancel(ctx context.Context) error                 { return r.cancel(ctx) }
func (r tuiRun) Decide(ctx context.Context, d api.Decision) error { return r.decide(ctx, d) }

func (r tuiRun) Report(ctx context.Context) error {
	if j, ok := r.job.(*sessionJob); ok && j.session.PendingApproval != nil {
		// A summary of the session would push the calls that led to the gate out of view.
		printGate(j.shell.out, *j.session.PendingApproval)
		return nil
	}
	return r.report(ctx, formatText)
}

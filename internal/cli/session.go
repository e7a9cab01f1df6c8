package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (s *shell) sessionCommand() *cobra.Command {
	cmd := parent("session", "Have a workflow plan a change to a workspace and carry it out",
		s.sessionStartCommand(), s.sessionListCommand(), s.showCommand(sessionIDs), s.cancelCommand(sessionIDs))
	cmd.Aliases = []string{"sessions"}
	cmd.Long = cmd.Short + ".\n\nwatch, approve, events and replay take a session's id as they do a debate's."
	return cmd
}

func (s *shell) sessionStartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "start --workspace NAME REQUEST", Short: "Start a session and follow its stages, tasks, tool calls and gates",
		Long: `Start a session and follow it. A workspace is the folder TENANT/NAME under
DELIBERA_WORKSPACE_ROOT: the server's, or with no server this process's own.

It exits 0 once the workflow is done, 2 at an open gate and 3 on an error.
Ctrl-C cancels the session, and what it has written stays.`,
		Example: `  delibera session start -w shop "Add a health check to the HTTP server."
  delibera session start -w shop --workflow task_planning - < request.md`,
		Args: takes(1, many), ValidArgsFunction: cobra.NoFileCompletions,
	}
	var (
		req   api.CreateSession
		model api.ModelChoice
		how   delivery
	)
	cmd.Flags().StringVarP(&req.Workspace, "workspace", "w", "", "the `name` of the workspace")
	cmd.Flags().StringVar(&req.Workflow, "workflow", "role_pipeline", "the workflow's `id`; delibera workflows lists them")
	completeFlag(cmd, "workflow", s.completion(workflowIDs))
	_ = cmd.MarkFlagRequired("workspace") // it fails only for a flag that does not exist
	modelFlags(cmd, &model)
	detachFlag(cmd, &how.detach)
	formatFlag(cmd, &how.format, formatText, formatJSON)
	cmd.RunE = s.do(func(ctx context.Context, args []string) (err error) {
		switch req.Request = strings.Join(args, " "); {
		case how.detach && !s.hasServer():
			return needServer("--detach")
		case model != api.ModelChoice{} && (s.hasServer() || model.Provider == "" && s.Getenv("DELIBERA_PROVIDERS_FILE") != ""):
			return errors.New("a server, or a providers file, chooses a session's models: leave out --provider and --model")
		case req.Request == stdinName:
			if req.Request, err = s.readProse(ctx, stdinName); err != nil {
				return err
			}
		}
		return s.connect(ctx, need{model: model, calls: true, workspaces: true}, func(ctx context.Context, c *client.Client) error {
			return s.own(ctx, how, func(ctx context.Context) (job, error) {
				session, err := c.CreateSession(ctx, req)
				return &sessionJob{s, c, session}, err
			})
		})
	})
	return cmd
}

func (s *shell) sessionListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List sessions, newest first", Args: takes(0, 0)}
	l := listingFlags(cmd)
	graph := cmd.Flags().String("workflow", "", "list only the sessions of the workflow with this `id`")
	completeFlag(cmd, "workflow", s.completion(workflowIDs))
	cmd.RunE = s.remote(func(ctx context.Context, c *client.Client, _ []string) error {
		sessions, total, err := gather(l.limit, func(s api.Session) run.ID { return s.SessionID }, func(page api.Page) ([]api.Session, int, error) {
			return c.Sessions(ctx, api.SessionFilter{Workflow: *graph, Status: string(l.status)}, page)
		})
		if err != nil {
			return err
		}
		tabulate(s, l.format, sessions, "sessions", []string{"ID", "STATUS", "WORKFLOW", "WORKSPACE", "AGE", "REQUEST"}, func(s api.Session) screen.Line {
			return screen.Line{
				screen.Plain.Of(string(s.SessionID)), statusSpan(s.Status), screen.Plain.Of(s.Workflow),
				screen.Plain.Of(s.Workspace), screen.Dim.Of(age(s.CreatedAt)), screen.Plain.Of(s.Label),
			}
		})
		s.noteMore(len(sessions), total)
		return nil
	})
	return cmd
}

package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/input"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (inv *invocation) sessionCommand() *cobra.Command {
	cmd := parent("session", "Have a workflow plan a change to a workspace and carry it out",
		inv.sessionStartCommand(), inv.listCommand(workflow.Kind, "workflow", "", "workflow", workflowIDs),
		inv.showCommand(workflow.Kind), inv.cancelCommand(workflow.Kind))
	cmd.Aliases = []string{"sessions"}
	cmd.Long = cmd.Short + ".\n\nwatch, approve, events and replay take a session's id as they do a debate's."
	return cmd
}

func (inv *invocation) sessionStartCommand() *cobra.Command {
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
	var req api.CreateSession
	var priority run.Priority
	var model api.ModelChoice
	output := outputFlags{format: formatFlag(cmd, formatText, formatJSON)}
	cmd.Flags().StringVarP(&req.Workspace, "workspace", "w", "", "the `name` of the workspace")
	cmd.Flags().StringVar(&req.Workflow, "workflow", "role_pipeline", "the workflow's `id`; delibera workflows lists them")
	completeFlag(cmd, "workflow", inv.completion(workflowIDs))
	_ = cmd.MarkFlagRequired("workspace") // This fails only for a flag that does not exist.
	priorityFlag(cmd, &priority)
	modelFlags(cmd, &model)
	detachFlag(cmd, &output.detach)
	cmd.RunE = inv.do(func(ctx context.Context, args []string) (err error) {
		req.Request, req.Priority = strings.Join(args, " "), string(priority)
		switch {
		case output.detach && !inv.hasServer():
			return needServer("--detach")
		case model != api.ModelChoice{} && (inv.hasServer() || model.Provider == "" && inv.Getenv("DELIBERA_PROVIDERS_FILE") != ""):
			return errors.New("a server, or a providers file, chooses a session's models: leave out --provider and --model")
		case req.Request == input.Stdin:
			req.Request, err = inv.in.Prose(ctx, input.Stdin)
			if err != nil {
				return err
			}
		}
		return inv.connect(ctx, embedOptions{model: model, checkModel: true, workspaces: true}, func(ctx context.Context) error {
			return inv.start(ctx, output, func(ctx context.Context) (api.Run, error) { return client.Start(ctx, inv.client, workflow.Kind, req) })
		})
	})
	return cmd
}

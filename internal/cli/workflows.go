package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/engine/workflow"
)

func (inv *invocation) workflowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflows [ID]", Short: "List the workflows, or describe one",
		Args: takes(0, 1), ValidArgsFunction: inv.first(workflowIDs),
	}
	var f format
	formatFlag(cmd, &f, formatText, formatJSON)
	cmd.RunE = inv.do(func(ctx context.Context, args []string) error {
		return inv.connect(ctx, noModel(), func(ctx context.Context) error {
			graphs, err := inv.client.Workflows(ctx)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				return inv.describeWorkflow(graphs, args[0], f)
			}
			tabulate(inv, f, graphs, "workflows", []string{"ID", "STAGES", "DESCRIPTION"}, func(g workflow.Graph) screen.Line {
				return screen.Line{screen.Bold.Of(g.ID), screen.Plain.Sprintf("%d", len(g.Stages)), screen.Plain.Of(g.Description)}
			})
			return nil
		})
	})
	return cmd
}

func (inv *invocation) describeWorkflow(graphs []workflow.Graph, id string, f format) error {
	ids := make([]string, len(graphs))
	for i, g := range graphs {
		ids[i] = g.ID
	}
	id, err := council.Match(id, ids...)
	if err != nil {
		return err
	}
	g := graphs[slices.Index(ids, id)]
	if f == formatJSON {
		inv.out.JSON(g, "  ")
		return nil
	}
	inv.out.Block("", screen.Bold.Of(g.ID+": "), screen.Plain.Of(g.Description).Flat())
	for _, stage := range g.Stages {
		inv.out.Heading(string(stage.ID))
		inv.out.Field("Tools", screen.Plain.Of(council.Join(stage.Tools)))
		inv.out.Field("Council", screen.Plain.Of(stage.Council))
		for _, t := range g.Transitions {
			if t.From == stage.ID {
				inv.out.Field("Goes to", screen.Plain.Sprintf("%s, on %s", t.To, t.When))
			}
		}
	}
	return nil
}

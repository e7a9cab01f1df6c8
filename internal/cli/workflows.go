package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/engine/workflow"
)

func (s *shell) workflowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "workflows [ID]", Short: "List the workflows, or describe one",
		Args: takes(0, 1), ValidArgsFunction: s.first(workflowIDs),
	}
	var f format
	formatFlag(cmd, &f, formatText, formatJSON)
	cmd.RunE = s.do(func(ctx context.Context, args []string) error {
		return s.connect(ctx, noModel(), func(ctx context.Context, c *client.Client) error {
			graphs, err := c.Workflows(ctx)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				return s.describeWorkflow(graphs, args[0], f)
			}
			tabulate(s, f, graphs, "workflows", []string{"ID", "STAGES", "DESCRIPTION"}, func(g workflow.Graph) screen.Line {
				return screen.Line{screen.Bold.Of(g.ID), screen.Plain.Sprintf("%d", len(g.Stages)), screen.Plain.Of(g.Description)}
			})
			return nil
		})
	})
	return cmd
}

func (s *shell) describeWorkflow(graphs []workflow.Graph, id string, f format) error {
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
		s.out.JSON(g, "  ")
		return nil
	}
	s.out.Block("", screen.Bold.Of(g.ID+": "), screen.Plain.Of(g.Description).Flat())
	for _, stage := range g.Stages {
		heading(s.out, string(stage.ID))
		field(s.out, "Tools", council.Join(stage.Tools))
		field(s.out, "Council", stage.Council)
		for _, t := range g.Transitions {
			if t.From == stage.ID {
				field(s.out, "Goes to", fmt.Sprintf("%s, on %s", t.To, t.When))
			}
		}
	}
	return nil
}

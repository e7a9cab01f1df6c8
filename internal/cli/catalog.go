package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/engine/council"
	"delibera/internal/engine/workflow"
	"delibera/internal/server/api"
)

// catalogCommand makes a command that lists what the server offers, or describes one of them. It calls no model.
func (inv *invocation) catalogCommand(name, plural string, ids lookup, show func(context.Context, []string, format) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " [ID]", Short: "List the " + plural + ", or describe one",
		Args: takes(0, 1), ValidArgsFunction: inv.first(ids),
	}
	f := formatFlag(cmd, formatText, formatJSON)
	cmd.RunE = inv.do(func(ctx context.Context, args []string) error {
		return inv.connect(ctx, noModel(), func(ctx context.Context) error { return show(ctx, args, *f) })
	})
	return cmd
}

func (inv *invocation) showTemplates(ctx context.Context, args []string, f format) error {
	if len(args) == 1 {
		return inv.describeTemplate(ctx, args[0], f)
	}
	templates, err := inv.client.Templates(ctx)
	if err != nil {
		return err
	}
	tabulate(inv, f, templates, "councils", []string{"ID", "SEATS", "ROUNDS", "DESCRIPTION"}, func(t api.Template) screen.Line {
		return screen.Line{
			screen.Bold.Of(t.TemplateID), screen.Plain.Of(strconv.Itoa(len(t.MemberRoles))),
			screen.Plain.Of(strconv.Itoa(t.DefaultMaxRounds)), screen.Plain.Of(t.Description),
		}
	})
	return nil
}

func (inv *invocation) describeTemplate(ctx context.Context, id string, f format) error {
	t, err := inv.client.Template(ctx, id)
	if err != nil {
		return err
	}
	if f == formatJSON {
		inv.out.JSON(t, "  ")
		return nil
	}
	outcomes := make([]string, len(t.Outcomes))
	for i, outcome := range t.Outcomes {
		outcomes[i] = fmt.Sprintf("%s (%s)", outcome, strings.ToLower(string(t.Dispositions[outcome])))
	}
	inv.out.Print(screen.Bold.Of(t.TemplateID+": "), screen.Plain.Of(t.DisplayName))
	inv.out.Field("Purpose", screen.Plain.Of(t.Description))
	inv.out.Field("Seats", screen.Plain.Of(council.Join(t.MemberRoles)))
	inv.out.Field("Debate", screen.Plain.Sprintf("%s, at most %s", t.Strategy, view.Count(t.DefaultMaxRounds, "round")))
	inv.out.Field("Voting", screen.Plain.Of(string(t.VotingStrategy)))
	inv.out.Field("Outcomes", screen.Plain.Of(strings.Join(outcomes, ", ")))
	return nil
}

func (inv *invocation) showWorkflows(ctx context.Context, args []string, f format) error {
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

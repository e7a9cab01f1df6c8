package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/engine/council"
	"delibera/internal/server/api"
)

func (inv *invocation) templatesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "templates [ID]", Short: "List the councils, or describe one",
		Args: takes(0, 1), ValidArgsFunction: inv.first(templateIDs),
	}
	var f format
	formatFlag(cmd, &f, formatText, formatJSON)
	cmd.RunE = inv.do(func(ctx context.Context, args []string) error {
		return inv.connect(ctx, noModel(), func(ctx context.Context) error {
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
		})
	})
	return cmd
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

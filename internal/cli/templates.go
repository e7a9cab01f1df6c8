package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/server/api"
)

func (s *shell) templatesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "templates [ID]", Short: "List the councils, or describe one",
		Args: takes(0, 1), ValidArgsFunction: s.first(templateIDs),
	}
	var f format
	formatFlag(cmd, &f, formatText, formatJSON)
	cmd.RunE = s.do(func(ctx context.Context, args []string) error {
		return s.connect(ctx, noModel(), func(ctx context.Context, c *client.Client) error {
			if len(args) == 1 {
				return s.describeTemplate(ctx, c, args[0], f)
			}
			templates, err := c.Templates(ctx)
			if err != nil {
				return err
			}
			tabulate(s, f, templates, "councils", []string{"ID", "SEATS", "ROUNDS", "DESCRIPTION"}, func(t api.Template) screen.Line {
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

func (s *shell) describeTemplate(ctx context.Context, c *client.Client, id string, f format) error {
	t, err := c.Template(ctx, id)
	if err != nil {
		return err
	}
	if f == formatJSON {
		s.out.JSON(t, "  ")
		return nil
	}
	outcomes := make([]string, len(t.Outcomes))
	for i, outcome := range t.Outcomes {
		outcomes[i] = fmt.Sprintf("%s (%s)", outcome, strings.ToLower(string(t.Dispositions[outcome])))
	}
	s.out.Print(screen.Bold.Of(t.TemplateID+": "), screen.Plain.Of(t.DisplayName))
	field(s.out, "Purpose", t.Description)
	field(s.out, "Seats", council.Join(t.MemberRoles))
	field(s.out, "Debate", fmt.Sprintf("%s, at most %s", t.Strategy, count(t.DefaultMaxRounds, "round")))
	field(s.out, "Voting", string(t.VotingStrategy))
	field(s.out, "Outcomes", strings.Join(outcomes, ", "))
	return nil
}

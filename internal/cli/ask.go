package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/input"
	"delibera/internal/server/api"
)

func (inv *invocation) askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Put a question to a council and print its verdict",
		Long: `Put a question to a council and print its verdict.

It exits 0 on any verdict, 2 at an open gate and 3 on an error.
Ctrl-C cancels the debate.`,
		Example: `  delibera ask --provider simulated "Should we move to microservices?"
  delibera ask -t legal-contract-review -i contract.pdf "We are the buyer. May we sign?"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := inv.addDebateFlags(cmd, "general")
	detachFlag(cmd, &flags.detach)
	inputs := cmd.Flags().StringArrayP("input", "i", nil, "a text, PDF or Word `file` for the council to read, or - for standard input; may be repeated")
	cmd.RunE = inv.do(func(ctx context.Context, args []string) error {
		question := strings.TrimSpace(strings.Join(args, " "))
		if question == "" {
			return errors.New(`ask needs a question, as in: delibera ask "Should we move to microservices?"`)
		}
		// Standard input is read only on request, because reading would hang if a parent process left its pipe open.
		if inv.in.IsPiped() && !slices.Contains(*inputs, input.Stdin) && !slices.Contains(flags.knowledge, input.Stdin) {
			inv.warn("standard input is not read unless you add --input -")
		}
		files, attachments, err := inv.in.Material(ctx, *inputs)
		if err != nil {
			return err
		}
		return inv.runDebate(ctx, flags, api.DebateInput{Question: question, Attachments: attachments}, files)
	})
	return cmd
}

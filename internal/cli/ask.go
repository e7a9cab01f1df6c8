package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (s *shell) askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Put a question to a council and print its verdict",
		Long: `Put a question to a council and print its verdict.

It exits 0 on any verdict, 2 at an open gate and 3 on an error.
Ctrl-C cancels the debate.`,
		Example: `  delibera ask --provider simulated "Should we move to microservices?"
  delibera ask -t legal-contract-review -i contract.txt "We are the buyer. May we sign?"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	m := s.summonsFlags(cmd, "general")
	detachFlag(cmd, &m.detach)
	inputs := cmd.Flags().StringArrayP("input", "i", nil, "a text `file` for the council to read, or - for standard input; may be repeated")
	cmd.RunE = s.do(func(ctx context.Context, args []string) (err error) {
		matter := api.Matter{Question: strings.TrimSpace(strings.Join(args, " "))}
		if matter.Question == "" {
			return errors.New(`ask needs a question, as in: delibera ask "Should we move to microservices?"`)
		}
		// Reading it unasked would hang wherever a parent leaves its pipe open.
		if s.piped() && !slices.Contains(*inputs, stdinName) && !slices.Contains(m.knowledge, stdinName) {
			s.warn("standard input is not read unless you add --input -")
		}
		files := map[string]string{}
		for _, name := range *inputs {
			key := name
			if name == stdinName {
				key = "input"
			}
			if files[key], err = s.readProse(ctx, name); err != nil {
				return err
			}
		}
		if len(files) > 0 {
			if matter.InputData, err = run.Encode(files); err != nil {
				return err
			}
		}
		return s.convene(ctx, m, matter)
	})
	return cmd
}

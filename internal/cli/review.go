package cli

import (
	"context"

	"github.com/spf13/cobra"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (s *shell) reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [FILE | RANGE] [-- PATH...]",
		Short: "Have a council review a diff, and exit with its verdict",
		Long: `Have a council review a diff: from a file, from a revision range as git diff
takes it, or from standard input. At a terminal with none of these, it reviews
the uncommitted changes to tracked files. Ctrl-C cancels the debate.

Exit codes:
  0  an approving outcome
  1  a rejecting outcome
  2  a holding, degraded or simulated verdict, or an open gate
  3  an error, or an empty diff`,
		Example: `  git diff | delibera review
  delibera review main...HEAD -- internal/
  delibera review change.patch --format sarif > review.sarif`,
	}
	m := s.summonsFlags(cmd, "code-review")
	m.judge = true
	var c change
	cmd.Flags().BoolVar(&c.staged, "staged", false, "review what is staged for the next commit")
	question := cmd.Flags().StringP("question", "q", "Is this change safe to merge?", "what to ask; say what the change is for")
	cmd.RunE = s.do(func(ctx context.Context, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, c.paths = args[:dash], args[dash:]
		}
		if err := takes(0, 1)(cmd, args); err != nil {
			return err
		}
		if len(args) == 1 {
			c.source = args[0]
		}
		diff, err := s.readDiff(ctx, c)
		if err != nil {
			return err
		}
		input, err := run.Encode(map[string]string{"diff": diff})
		if err != nil {
			return err
		}
		return s.convene(ctx, m, api.Matter{Question: *question, InputData: input})
	})
	return cmd
}

// judgement is the exit code of a verdict. One that cannot be trusted is
// undecided, whichever way it leans.
func judgement(v council.Verdict) exit {
	switch {
	case v.Degraded, v.Simulated:
		return exitUndecided
	case v.Disposition == council.Approving:
		return exitOK
	case v.Disposition == council.Rejecting:
		return exitRejected
	default:
		return exitUndecided
	}
}

package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// onRun is the body of a command whose one argument is a run's id.
func (s *shell) onRun(act func(context.Context, job) error) func(*cobra.Command, []string) error {
	return s.remote(func(ctx context.Context, c *client.Client, args []string) error {
		j, err := s.find(ctx, c, args[0])
		if err != nil {
			return err
		}
		return act(ctx, j)
	})
}

func (s *shell) showCommand(ids idLookup) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print where a debate or a session stands, and its result",
		Args: takes(1, 1), ValidArgsFunction: s.first(ids(anyStatus)),
	}
	var f format
	formatFlag(cmd, &f, verdictFormats()...)
	cmd.RunE = s.onRun(func(ctx context.Context, j job) error {
		if f == formatText {
			printStanding(s.out, j.standing())
		}
		return j.report(ctx, f)
	})
	return cmd
}

func printStanding(out *screen.Screen, at standing) {
	out.Print(screen.Bold.Of(at.title+": "), screen.Plain.Of(at.label).Flat())
	field(out, "Id", string(at.id))
	out.Hanging(fieldName("Status"), "", statusSpan(at.status))
	field(out, "Created", at.createdAt.Local().Format(time.DateTime)+" ("+age(at.createdAt)+" ago)")
	field(out, "Spent", spent(at))
	field(out, "Held up", at.waitingOn)
	field(out, "Error", at.failure)
	for _, warning := range at.warnings {
		field(out, "Warning", warning)
	}
	out.Print()
}

func fieldName(name string) string { return fmt.Sprintf("  %-10s", name) }

func field(out *screen.Screen, name, value string) {
	if value != "" {
		out.Hanging(fieldName(name), fieldName(""), screen.Plain.Of(value))
	}
}

func (s *shell) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "watch ID", Short: "Follow a debate or a session to its end",
		Long: "Follow a debate or a session from its start to its end, waiting at any gate.\nCtrl-C stops watching, and the work goes on.",
		Args: takes(1, 1), ValidArgsFunction: s.first(runIDs(anyStatus)),
	}
	how := deliveryFlags(cmd)
	cmd.RunE = s.onRun(func(ctx context.Context, j job) error {
		if err := j.offers(how.format); err != nil {
			return err
		}
		latest, err := s.attend(ctx, j, false)
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: the %s goes on", context.Cause(ctx), j.standing().noun)
		}
		if err != nil {
			return err
		}
		return s.conclude(ctx, j, latest, *how)
	})
	return cmd
}

func deliveryFlags(cmd *cobra.Command) *delivery {
	how := new(delivery)
	formatFlag(cmd, &how.format, verdictFormats()...)
	cmd.Flags().BoolVar(&how.judge, "exit-code", false, "exit with the verdict, as review does")
	return how
}

func (s *shell) cancelCommand(ids idLookup) *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID...", Short: "Cancel debates or sessions",
		Args: takes(1, many), ValidArgsFunction: s.completion(ids(unfinished)),
		RunE: s.remote(func(ctx context.Context, c *client.Client, args []string) error {
			var failures []error
			for _, arg := range args {
				j, err := s.find(ctx, c, arg)
				if err == nil {
					err = j.cancel(ctx)
				}
				if err != nil {
					failures = append(failures, fmt.Errorf("%.60s: %w", arg, err))
					continue
				}
				s.out.Printf("Cancelled %s %s", j.standing().noun, j.standing().id)
			}
			return errors.Join(failures...)
		}),
	}
}

func (s *shell) retryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "retry ID", Short: "Go on from a failed or cancelled debate, keeping its paid answers",
		Args:              takes(1, 1),
		ValidArgsFunction: s.first(debateIDs(func(status run.Status) bool { return status == run.Failed || status == run.Cancelled })),
	}
	how := deliveryFlags(cmd)
	detachFlag(cmd, &how.detach)
	cmd.MarkFlagsMutuallyExclusive("detach", "exit-code")
	cmd.RunE = s.remote(func(ctx context.Context, c *client.Client, args []string) error {
		id, err := parseID(args[0])
		if err != nil {
			return err
		}
		return s.launch(ctx, c, *how, func(ctx context.Context) (api.Debate, error) { return c.Retry(ctx, id) })
	})
	return cmd
}

func (s *shell) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export ID", Short: "Write a debate's transcript, or its findings as SARIF",
		Args: takes(1, 1), ValidArgsFunction: s.first(debateIDs(anyStatus)),
	}
	var f format
	formatFlag(cmd, &f, formatMarkdown, formatSARIF, formatJSON)
	path := cmd.Flags().StringP("output", "o", "", "the `file` to write (default: standard output)")
	cmd.RunE = s.onRun(func(ctx context.Context, j job) error {
		if *path == "" || *path == stdinName {
			return j.report(ctx, f)
		}
		// The file is touched only once there is something to put in it.
		var text bytes.Buffer
		s.out = screen.New(&text, s.Getenv)
		if err := cmp.Or(j.report(ctx, f), s.out.Err()); err != nil {
			return err
		}
		return os.WriteFile(*path, text.Bytes(), 0o666)
	})
	return cmd
}

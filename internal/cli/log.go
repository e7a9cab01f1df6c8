package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (inv *invocation) eventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "events ID", Short: "Print the log of a debate or a session",
		Long:    "Print the log of a debate or a session. As JSON, each entry is one line.",
		Example: `  delibera events ID --format json | jq 'select(.type == "turn") | .data'`,
		Args:    takes(1, 1), ValidArgsFunction: inv.first(runIDs("")),
	}
	f := formatFlag(cmd, formatText, formatJSON)
	cmd.RunE = inv.onRun(func(ctx context.Context, r api.Run) error {
		log, err := inv.client.Log(ctx, r)
		if err != nil {
			return err
		}
		if *f == formatJSON {
			for _, e := range log.Entries {
				inv.out.JSON(e, "")
			}
			return nil
		}
		tabulate(inv, *f, log.Entries, "entries yet", []string{"TIME", "TYPE", "STEP", "TOKENS", "DATA"}, func(e run.Entry) screen.Line {
			tokens := "-"
			if n := e.Usage.InputTokens + e.Usage.OutputTokens; n > 0 {
				tokens = strconv.Itoa(n)
			}
			return screen.Line{
				screen.Dim.Of(e.At.Local().Format("15:04:05.000")), screen.Accent.Of(string(e.Type)),
				screen.Plain.Of(string(e.Step)), screen.Plain.Of(tokens), screen.Dim.Of(string(e.Data)),
			}
		})
		return nil
	})
	return cmd
}

func (inv *invocation) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use: "replay ID", Short: "Rebuild a result from its log alone, and print its digest",
		Long: `Rebuild the result of a completed debate or session from its log alone, and
print its digest. No model is called and no file is touched. It exits 3 if the
digest is not the one that the server recorded.`,
		Args: takes(1, 1), ValidArgsFunction: inv.first(runIDs("", run.Completed)),
		RunE: inv.onRun(func(ctx context.Context, r api.Run) error {
			info := r.Info()
			if info.Status != run.Completed {
				return fmt.Errorf("the %s is %s, and only a Completed one has a result to rebuild", r.Kind(), info.Status)
			}
			log, err := inv.client.Log(ctx, r)
			if err != nil {
				return err
			}
			digest, summary, err := view.KindOf(r.Kind()).Replay(log)
			if err != nil {
				return err
			}
			inv.log.Printf("%d entries come to: %s", len(log.Entries), summary)
			inv.out.Printf("%s", digest)
			if digest != info.Digest {
				return fmt.Errorf("the server recorded the digest %q: the log has changed, or another release of delibera wrote it", info.Digest)
			}
			inv.log.Print(screen.Good.Of("✓ "), screen.Plain.Sprintf("It matches the %s's digest.", r.Kind()))
			return nil
		}),
	}
}

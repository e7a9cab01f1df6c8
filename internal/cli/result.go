package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// finish prints a run that has ended or waits at a gate, and returns the exit code. The warnings that first has were
// printed when it was fetched.
func (inv *invocation) finish(ctx context.Context, first, last api.Run, output outputFlags) error {
	info, kind := last.Info(), last.Kind()
	for _, warning := range info.Warnings {
		if !slices.Contains(first.Info().Warnings, warning) {
			inv.warn(warning)
		}
	}
	if err := inv.printResult(ctx, last, *output.format); err != nil {
		return err
	}
	if inv.log.Live() && inv.out.Live() && (info.Status == run.Completed || info.PendingApproval != nil) {
		inv.log.Print()
	}
	inv.log.Print(screen.Dim.Of(view.Spent(info)))
	switch disposition := view.KindOf(kind).Disposition(last); {
	case info.Status == run.Failed:
		return fmt.Errorf("the %s failed: %s%s", kind, info.ErrorMessage, inv.retryHint(last))
	case info.Status == run.Cancelled:
		return fmt.Errorf("the %s was cancelled", kind)
	case info.Status != run.Completed && inv.embedded:
		inv.log.Printf("Nobody answered the gate, and with no server the %s ends here.", kind)
	case info.Status != run.Completed:
		inv.log.Printf("To answer the gate: delibera approve %s [--reject | --steer NOTE]", last.ID())
	case !output.exitCode, disposition == council.Approving:
		return exitOK
	case disposition == council.Rejecting:
		return exitRejected
	}
	return exitUndecided
}

func (inv *invocation) retryHint(r api.Run) string {
	if !view.KindOf(r.Kind()).Retryable || inv.embedded {
		return ""
	}
	return "\nTo go on from the answers already paid for: delibera retry " + string(r.ID())
}

func checkFormat(r api.Run, f format) error {
	if f != formatText && f != formatJSON && !view.KindOf(r.Kind()).Exportable {
		return fmt.Errorf("a %s has no %s form: use --format json", r.Kind(), f)
	}
	return nil
}

// printResult prints a run's result, or as much of it as there is.
func (inv *invocation) printResult(ctx context.Context, r api.Run, f format) error {
	if err := checkFormat(r, f); err != nil {
		return err
	}
	switch f {
	case formatText:
		view.KindOf(r.Kind()).PrintResult(inv.out, r)
	case formatJSON:
		if inv.embedded {
			r.SetLinks("") // The server that they point to ends with this process.
		}
		inv.out.JSON(r, "  ")
	default:
		file, err := inv.client.Export(ctx, r, string(f))
		if err != nil {
			return err
		}
		if f == formatSARIF {
			inv.out.JSON(json.RawMessage(file), "  ")
		} else {
			inv.out.Document(file)
		}
	}
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"delibera/internal/server/api"
)

// outputFlags say what a command does with a run that it starts or watches.
type outputFlags struct {
	format *format
	// detach prints the id and leaves the run to the server.
	detach bool
	// exitCode makes the verdict decide the exit code.
	exitCode bool
}

// start starts a run and follows it to its end. If ctx ends first, it cancels the run.
func (inv *invocation) start(ctx context.Context, output outputFlags, create func(context.Context) (api.Run, error)) error {
	// A create that is cut off could leave a run whose id nobody knows, so it gets a little longer.
	grace, stop := withGrace(ctx)
	defer stop()
	r, err := create(grace)
	if err != nil {
		return err
	}
	if output.detach && ctx.Err() == nil {
		inv.warn(r.Info().Warnings...)
		if *output.format == formatJSON {
			return inv.printResult(ctx, r, formatJSON)
		}
		inv.out.Printf("%s", r.ID())
		return nil
	}
	latest, err := inv.follow(ctx, r, true)
	switch {
	case err == nil:
		return inv.finish(grace, r, latest, output)
	case inv.embedded && ctx.Err() == nil:
		return err
	case ctx.Err() == nil:
		return fmt.Errorf("%w\nThe %s may go on: delibera watch %s", err, r.Kind(), r.ID())
	}
	if err := inv.client.Cancel(grace, r); err != nil {
		return fmt.Errorf("%w, and %s %s was not cancelled: %w", context.Cause(ctx), r.Kind(), r.ID(), err)
	}
	return fmt.Errorf("%w: the %s is cancelled%s", context.Cause(ctx), r.Kind(), inv.retryHint(r))
}

// withGrace returns a context that ends a little after ctx does.
func withGrace(ctx context.Context) (context.Context, func()) {
	const grace = 8 * time.Second // Docker allows ten seconds after SIGTERM.
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(errors.New("the server did not answer in time")) })
	})
	return longer, func() { unhook(); cancel(nil) }
}

package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// execute does a claimed run, and then ends it or hands it back.
func (w *Worker) execute(ctx, drain context.Context, t *task, claim run.Claim) {
	defer t.stop(nil)
	log := w.log.With(zap.String("runId", string(claim.ID)), zap.String("tenant", string(claim.Tenant)), zap.String("correlationId", claim.CorrelationID))
	log.Info("run claimed", zap.String("template", claim.Template), zap.Int("storedEntries", len(claim.Entries)))
	t.checkDeadline()
	err := cmp.Or(context.Cause(ctx), claim.Damage)
	if err == nil {
		err = w.complete(ctx, drain, t, claim, log)
	}
	w.tasks.remove(t)

	// A run is handed back even after the drain time. If that fails, it is reclaimed when its lease ends.
	ctx = context.WithoutCancel(ctx)
	var handBack error
	switch wait, waits := errors.AsType[*run.Wait](err); {
	case err == nil:
		w.finished(ctx, claim.Header, log)
	case errors.Is(err, run.ErrDraining), errors.Is(err, errDrainTimeout):
		log.Info("run handed over")
		handBack = w.queue.Release(ctx, t.lease)
	case waits:
		log.Info("run set aside", zap.String("for", string(wait.For)))
		handBack = w.queue.SetAside(ctx, t.lease, wait)
	case errors.Is(err, run.ErrParked):
		log.Info("run awaits approval")
	case errors.Is(err, run.ErrTooNew):
		log.Warn("run left for a newer worker", zap.Error(err))
		handBack = w.queue.SetAside(ctx, t.lease, w.waitForVersion(err))
	case errors.Is(err, run.ErrFenced), errors.Is(err, run.ErrNotFound):
		log.Info("run was cancelled or is another worker's")
	default:
		log.Warn("run left to be reclaimed", zap.Error(err))
	}
	if handBack != nil {
		log.Warn("cannot hand a run back; it will be reclaimed", zap.Error(handBack))
	}
}

// complete runs the handler and stores the ending. An error means that this worker did not end
// the run.
func (w *Worker) complete(ctx, drain context.Context, t *task, claim run.Claim, log *zap.Logger) error {
	handler, ok := w.opts.Handlers[claim.Kind]
	if !ok {
		return waitForKind(claim.Kind)
	}
	journal := run.NewJournal(drain, newLeasedLog(w.queue, t, claim.Entries), claim.Entries)
	var result json.RawMessage
	failure := run.Protect(func() (err error) {
		if result, err = handler(ctx, claim, journal); err == nil {
			// A result that cannot be stored fails the run now, not after five attempts.
			result, err = run.Encode(result)
		}
		return err
	})

	if panicked, ok := errors.AsType[*run.PanicError](failure); ok {
		log.Error("run panicked", zap.String("panic", panicked.Value), zap.ByteString("stack", panicked.Stack))
		failure = panicked
	}
	switch _, waits := errors.AsType[*run.Wait](failure); {
	case errors.Is(failure, run.ErrParked):
		return failure
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case waits, errors.Is(failure, run.ErrDraining), errors.Is(failure, run.ErrTooNew), errors.Is(failure, run.ErrFenced):
		return failure
	case drain.Err() != nil && errors.Is(failure, context.Canceled):
		return context.Cause(drain) // a wait that the drain cut short
	case errors.Is(failure, run.ErrWithdrawn):
		return journal.Append(ctx, run.NewEntry(run.TypeCancelled, run.StepEnd))
	case failure != nil:
		err := run.Record(ctx, journal, run.NewEntry(run.TypeFailed, run.StepEnd), run.Failure{Error: failure.Error()})
		if err == nil {
			log.Warn("run failed", zap.Error(failure))
		}
		return err
	default:
		err := run.Record(ctx, journal, run.NewEntry(run.TypeCompleted, run.StepEnd), result)
		if err == nil {
			log.Info("run completed")
		}
		return err
	}
}

// finished calls [Options.Finished]. The run has ended, so a panic is only logged.
func (w *Worker) finished(ctx context.Context, header run.Header, log *zap.Logger) {
	if w.opts.Finished == nil {
		return
	}
	err := run.Protect(func() error {
		w.opts.Finished(ctx, header)
		return nil
	})
	if panicked, ok := errors.AsType[*run.PanicError](err); ok {
		log.Error("panic after the run ended", zap.String("panic", panicked.Value), zap.ByteString("stack", panicked.Stack))
	}
}

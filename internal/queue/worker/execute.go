package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// execute claims a job, runs it, and then ends it or hands it back.
func (w *Worker) execute(work, drain context.Context, job run.Job) {
	ctx, t := newTask(work, job, w.deadline())
	defer t.stop(nil)
	// The task is added before the claim, so that a cancellation right after it is not missed.
	w.tasks.add(t)
	log := w.log.With(zap.String("runId", string(job.Run)))

	claim, err := w.claim(ctx, t)
	if err == nil {
		w.tasks.markClaimed(t)
		log = log.With(zap.String("tenant", string(claim.Tenant)), zap.String("correlationId", claim.CorrelationID))
		log.Info("run claimed", zap.String("template", claim.Template), zap.Int("storedEntries", len(claim.Entries)))
		err = w.complete(ctx, drain, t, claim, log)
	}
	// The task is removed first, because a renewal would undo a hand-back.
	w.tasks.remove(t)

	switch wait, waits := errors.AsType[*run.Wait](err); {
	case waits:
		log.Info("run set aside", zap.String("for", string(wait.For)))
		w.handBack(work, func(ctx context.Context, lease run.Lease) error { return w.queue.SetAside(ctx, lease, wait) }, t.lease)
	case err == nil:
		w.finished(context.WithoutCancel(ctx), claim.Header, log)
	case errors.Is(err, run.ErrDraining), errors.Is(err, errDrainTimeout):
		log.Info("run handed over")
		w.handBack(work, w.queue.Release, t.lease)
	case errors.Is(err, run.ErrParked):
		log.Info("run awaits approval")
	case errors.Is(err, run.ErrTooNew):
		log.Warn("run left for a newer worker", zap.Error(err))
		w.handBack(work, w.queue.Postpone, t.lease)
	case errors.Is(err, run.ErrFenced), errors.Is(err, run.ErrNotFound):
		log.Info("run was cancelled or is another worker's")
	case errors.Is(err, run.ErrFinished):
		log.Error("run failed: it used up its attempts")
	default:
		log.Warn("run left to be reclaimed", zap.Error(err))
	}
}

// claim takes the run. The store starts the lease at the attempt that succeeds, so the task's
// deadline counts from that attempt too.
func (w *Worker) claim(ctx context.Context, t *task) (claim run.Claim, err error) {
	err = retry(ctx, func() (err error) {
		deadline := w.deadline()
		if claim, err = w.queue.Claim(ctx, t.lease); err == nil {
			t.extend(deadline)
		}
		return err
	})
	if err != nil {
		return claim, err
	}
	t.checkDeadline()
	return claim, t.cause()
}

// complete runs the handler and stores the ending. An error means that this worker did not end
// the run.
func (w *Worker) complete(ctx, drain context.Context, t *task, claim run.Claim, log *zap.Logger) error {
	handler, ok := w.opts.Handlers[claim.Kind]
	if !ok {
		return waitForKind(claim.Kind)
	}
	journal := run.NewJournal(drain, leasedLog{w.queue, t}, claim.Entries)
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

// handBack gives up a job, even after the drain time. If that fails, the job
// is reclaimed when its lease ends.
func (w *Worker) handBack(ctx context.Context, how func(context.Context, run.Lease) error, lease run.Lease) {
	if err := how(context.WithoutCancel(ctx), lease); err != nil {
		w.log.Warn("cannot hand a run back; it will be reclaimed", zap.String("runId", string(lease.Run)), zap.Error(err))
	}
}

// A leasedLog is one run's log under one lease.
type leasedLog struct {
	queue Queue
	task  *task
}

func (l leasedLog) Append(ctx context.Context, position int, e run.Entry) error {
	// If the deadline passed during the append, the entry still counts as stored, but the run must
	// stop before it makes another call.
	defer l.task.checkDeadline()
	return retry(ctx, func() error { return l.queue.Append(ctx, l.task.lease, position, e) })
}

func (l leasedLog) Load(ctx context.Context) (entries []run.Entry, err error) {
	err = retry(ctx, func() (err error) {
		entries, err = l.queue.Log(ctx, l.task.lease.Run)
		return err
	})
	return entries, err
}

func (l leasedLog) SetWaiting(ctx context.Context, on string) {
	_ = l.queue.SetWaiting(ctx, l.task.lease, on) // the field is only for display, so an error can be ignored
}

// retry repeats fn while the store is unavailable and the lease lasts.
func retry(ctx context.Context, fn func() error) error {
	var backoff run.Backoff
	for {
		err := fn()
		if !errors.Is(err, run.ErrUnavailable) {
			return err
		}
		if !backoff.Wait(ctx) {
			return fmt.Errorf("%w (%w)", context.Cause(ctx), err)
		}
	}
}

package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/run"
)

// report tells the API nodes about this worker until ctx is done.
func (w *Worker) report(ctx context.Context) {
	const interval, checkInterval = 5 * time.Second, 30 * time.Second
	defer func() { _ = w.reports.Remove(context.WithoutCancel(ctx), w.name) }() // on an error the report simply expires
	// Reading the reports deletes those of workers that were killed.
	_, _ = w.reports.Live(ctx)

	checks := []run.ModelCheck{}
	post := func() {
		// The error is dropped, because the other loops already log that Redis is unavailable.
		_ = w.reports.Put(ctx, run.WorkerReport{
			Name: w.name, Running: w.worker.Running(), Concurrency: w.cfg.WorkerConcurrency,
			Draining: w.draining(), SeenAt: run.Now(), Providers: w.withPauses(checks),
		}, 3*interval)
	}
	var checked time.Time
	every(ctx, interval, func() {
		post()
		if time.Since(checked) >= checkInterval {
			checks, checked = w.checkModels(ctx, checks), time.Now()
			post()
		}
	})
}

// withPauses marks the models that are paused. A check spends no tokens, so it can pass while every call fails.
func (w *Worker) withPauses(checks []run.ModelCheck) []run.ModelCheck {
	checks, causes := slices.Clone(checks), w.pauses.Causes()
	for i, check := range checks {
		if cause, paused := causes[check.Provider+"/"+check.Model]; paused {
			checks[i] = run.ModelCheck{Provider: check.Provider, Model: check.Model, Paused: true, Error: cause}
		}
	}
	return checks
}

// checkModels tries every model, and logs the failures that are not in before. A failure is
// only a warning, because a model server may well start after the worker.
func (w *Worker) checkModels(ctx context.Context, before []run.ModelCheck) []run.ModelCheck {
	var checks []run.ModelCheck
	for _, p := range w.roster.Providers() {
		for _, model := range p.Models {
			checks = append(checks, run.ModelCheck{Provider: p.Name, Model: model, OK: true})
		}
	}
	var wg sync.WaitGroup
	for i := range checks {
		wg.Go(func() {
			check := &checks[i]
			err := checkProvider(ctx, w.providers[check.Provider], check.Model)
			if err == nil {
				return
			}
			check.OK, check.Error = false, err.Error()
			if ctx.Err() == nil && !slices.Contains(before, *check) {
				w.log.Warn("a model cannot be called", zap.String("provider", check.Provider), zap.String("model", check.Model), zap.Error(err))
			}
		})
	}
	wg.Wait()
	return checks
}

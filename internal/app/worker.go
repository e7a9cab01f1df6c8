package app

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/store/deltas"
	"delibera/internal/store/permits"
	"delibera/internal/store/runs"
)

// RunWorker runs debates until ctx is done, and then drains.
func RunWorker(ctx context.Context, cfg config.Config, log *zap.Logger) error {
	if cfg.RedisURL == "" {
		return errors.New("a worker needs DELIBERA_REDIS_URL; without Redis, run the API alone, which embeds both")
	}
	return withNode(ctx, "delibera-worker", cfg, log, func(n *node) error {
		w, err := n.newWorker()
		if err != nil {
			return err
		}
		return w.run(ctx)
	})
}

// A debateWorker is the queue's worker with the engines in it.
type debateWorker struct {
	*node
	name      string
	consumer  *runs.Consumer
	providers map[string]llm.Provider
	permits   *permits.Pool
	deltas    *deltas.Sender
	worker    *worker.Worker
}

func (n *node) newWorker() (*debateWorker, error) {
	providers, err := openProviders(n.roster)
	if err != nil {
		return nil, err
	}
	// The suffix keeps a restarted pod from owning its predecessor's jobs.
	name := n.cfg.WorkerName + "-" + strings.ToLower(rand.Text()[:6])
	w := &debateWorker{node: n, name: name, consumer: n.runs.Consumer(name), providers: providers, deltas: deltas.NewSender(n.db)}

	w.permits = permits.New(n.db, name, n.roster.Limits(), n.cfg.StalledAfter, n.log)
	observed := map[string]llm.Provider{}
	for _, p := range n.roster.Providers() {
		observed[p.Name] = n.telemetry.Provider(p.Name, p.Models, providers[p.Name])
	}
	engine := &debate.Engine{OnDelta: w.deltas.Send, Models: llm.NewClient(observed, llm.Policy{
		Timeout: n.cfg.CallTimeout, Patience: n.cfg.ProviderPatience, Permits: w.permits,
	})}
	if engine.Patience = n.cfg.ProviderPatience; n.library != nil {
		engine.Library = n.library
	}
	handlers := map[run.Kind]worker.Handler{debate.Kind: n.telemetry.Runs(n.filling(engine.Run))}
	if n.cfg.WorkspaceRoot != "" {
		sessions, err := w.newSessionEngine(*engine)
		if err != nil {
			return nil, err
		}
		handlers[workflow.Kind] = n.telemetry.Runs(sessions.Run)
	}
	w.worker = worker.New(w.consumer, worker.Options{
		Handlers:     handlers,
		Finished:     n.archive.Save,
		Concurrency:  n.cfg.WorkerConcurrency,
		BatchSize:    n.cfg.BatchSize,
		Block:        n.cfg.Block,
		StalledAfter: n.cfg.StalledAfter,
		DrainTimeout: n.cfg.DrainTimeout,
	}, n.log.With(zap.String("worker", name)))
	n.telemetry.WatchWorker(w.worker.Running, w.worker.Reclaims)
	return w, nil
}

func (w *debateWorker) run(ctx context.Context) error {
	defer w.consumer.Close()
	defer w.tend(ctx, w.report, w.announceServers(ctx), w.deltas.Run, func(ctx context.Context) { _ = w.permits.Run(ctx) })()
	w.log.Info("worker started", zap.String("worker", w.name), zap.Int("concurrency", w.cfg.WorkerConcurrency))
	return w.worker.Run(ctx)
}

package app

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"go.uber.org/zap"

	"delibera/internal/config"
	"delibera/internal/debate"
	"delibera/internal/llm"
	"delibera/internal/run"
	"delibera/internal/store/runs"
	"delibera/internal/worker"
)

// RunWorker runs debates until ctx is done, and then drains.
func RunWorker(ctx context.Context, cfg config.Config, log *zap.Logger) error {
	if cfg.RedisURL == "" {
		return errors.New("a worker needs DELIBERA_REDIS_URL; without Redis, run the API alone, which embeds both")
	}
	n, err := openNode(cfg, log)
	if err != nil {
		return err
	}
	defer n.close()
	w, err := n.newWorker()
	if err != nil {
		return err
	}
	defer n.tend(ctx, n.inspectRedis, n.sweep)()
	return w.run(ctx)
}

// A debateWorker is the queue's worker with the debate engine in it.
type debateWorker struct {
	*node
	name      string
	consumer  *runs.Consumer
	providers map[string]llm.Provider
	worker    *worker.Worker
}

func (n *node) newWorker() (*debateWorker, error) {
	providers, err := openProviders(n.roster)
	if err != nil {
		return nil, err
	}
	// The suffix keeps a restarted pod from owning its predecessor's jobs.
	name := n.cfg.WorkerName + "-" + strings.ToLower(rand.Text()[:6])
	w := &debateWorker{node: n, name: name, consumer: n.runs.Consumer(name), providers: providers}

	engine := debate.NewEngine(llm.NewClient(providers, llm.Policy{Timeout: n.cfg.CallTimeout, Patience: n.cfg.ProviderPatience}))
	w.worker = worker.New(w.consumer, worker.Options{
		Handlers:     map[run.Kind]worker.Handler{debate.Kind: engine.Run},
		Finished:     n.archive.Save,
		Concurrency:  n.cfg.WorkerConcurrency,
		BatchSize:    n.cfg.BatchSize,
		Block:        n.cfg.Block,
		StalledAfter: n.cfg.StalledAfter,
		DrainTimeout: n.cfg.DrainTimeout,
	}, n.log.With(zap.String("worker", name)))
	return w, nil
}

func (w *debateWorker) run(ctx context.Context) error {
	defer w.consumer.Close()
	defer w.tend(ctx, w.inspectProviders)()
	w.log.Info("worker started", zap.String("worker", w.name), zap.Int("concurrency", w.cfg.WorkerConcurrency))
	return w.worker.Run(ctx)
}

// inspectProviders only warns, because a model server may start after the worker.
func (w *debateWorker) inspectProviders(ctx context.Context) {
	for _, p := range w.roster.Providers() {
		if err := checkProvider(ctx, w.providers[p.Name], p.Model); err != nil && ctx.Err() == nil {
			w.log.Warn("the model cannot be called yet", zap.String("provider", p.Name), zap.String("model", p.Model), zap.Error(err))
		}
	}
}

package app

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/config"
	"delibera/internal/roster"
	"delibera/internal/run"
	"delibera/internal/service"
	"delibera/internal/store"
	"delibera/internal/store/runs"
)

// A node is what the API and the worker have in common.
type node struct {
	cfg     config.Config
	log     *zap.Logger
	db      *store.DB
	runs    *runs.Store
	roster  *roster.Roster
	archive *service.Archive
}

// openNode does not wait for Redis: a process that starts first is simply not
// ready until Redis is.
func openNode(cfg config.Config, log *zap.Logger) (*node, error) {
	models, err := roster.New(cfg)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(cfg.RedisURL, cfg.KeyPrefix)
	if err != nil {
		return nil, err
	}
	queue := runs.New(db, runs.Options{MaxLen: cfg.StreamMaxlen, StateTTL: cfg.StateTTL, MaxWait: cfg.MaxWait})
	return &node{cfg: cfg, log: log, db: db, runs: queue, roster: models, archive: service.NewArchive(queue, cfg.OutputDir, log)}, nil
}

func (n *node) close() { _ = n.db.Close() }

// tend runs the node's housekeeping until the function that it returns is called.
func (n *node) tend(ctx context.Context, chores ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	for _, chore := range chores {
		wg.Go(func() { chore(ctx) })
	}
	return func() {
		cancel()
		wg.Wait()
	}
}

// inspectRedis waits for Redis, and then warns of settings that can lose work.
func (n *node) inspectRedis(ctx context.Context) {
	var backoff run.Backoff
	for err := n.db.Ping(ctx); err != nil; err = n.db.Ping(ctx) {
		if backoff.First() && ctx.Err() == nil {
			n.log.Warn("waiting for Redis", zap.Error(err))
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
	for _, warning := range n.db.Server(ctx).Warnings() {
		n.log.Warn(warning)
	}
}

func (n *node) sweep(ctx context.Context) {
	interval := min(30*time.Second, n.cfg.MaxWait/4)
	if n.cfg.StateTTL > 0 {
		interval = min(interval, n.cfg.StateTTL)
	}
	every(ctx, max(interval, 100*time.Millisecond), func() {
		if err := n.runs.Sweep(ctx, 2*n.cfg.StalledAfter+n.cfg.Block); err != nil {
			n.log.Debug("sweep failed", zap.Error(err))
		}
	})
}

package app

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/app/roster"
	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/server/service"
	"delibera/internal/store"
	"delibera/internal/store/presence"
	"delibera/internal/store/runs"
	"delibera/internal/telemetry"
)

// A node is what the API and the worker have in common.
type node struct {
	cfg       config.Config
	log       *zap.Logger
	db        *store.DB
	runs      *runs.Store
	board     *presence.Board
	roster    *roster.Roster
	archive   *service.OutputDir
	cache     *service.Cache  // nil if it is off
	library   *corpus.Library // nil if corpora are off
	telemetry *telemetry.Telemetry
	// draining reports whether the node has been told to stop.
	draining func() bool
}

// withNode runs fn on a node whose housekeeping outlasts it. It does not wait
// for Redis: a process that starts first is simply not ready until Redis is.
func withNode(ctx context.Context, name string, cfg config.Config, log *zap.Logger, fn func(*node) error) (err error) {
	n := &node{cfg: cfg, log: log, draining: func() bool { return ctx.Err() != nil }}
	if n.roster, err = roster.New(cfg); err != nil {
		return err
	}
	if n.db, err = store.Open(cfg.RedisURL, cfg.KeyPrefix); err != nil {
		return err
	}
	defer n.db.Close()
	n.runs = runs.New(n.db, runs.Options{
		MaxLen: cfg.StreamMaxlen, TenantMax: cfg.TenantMaxPending, StateTTL: cfg.StateTTL, MaxWait: cfg.MaxWait,
	})
	n.board, n.archive = presence.New(n.db), service.NewOutputDir(n.runs, cfg.OutputDir, log)
	n.cache = n.newCache()
	var closeIndex func()
	if n.library, closeIndex, err = n.openLibrary(); err != nil {
		return err
	}
	defer closeIndex()

	if n.telemetry, err = telemetry.Start(ctx, name, log); err != nil {
		return err
	}
	defer n.telemetry.Close(context.WithoutCancel(ctx))
	n.telemetry.WatchQueue(n.runs.Backlog)
	stopOps, err := n.serveOps(ctx)
	if err != nil {
		return err
	}
	defer stopOps()
	defer n.tend(ctx, n.inspectRedis, n.sweep, n.pruneCache, n.sweepLibrary)()
	return fn(n)
}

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

package app

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/app/dotnet"
	"delibera/internal/app/roster"
	"delibera/internal/corpus"
	"delibera/internal/queue/run"
	"delibera/internal/server/service"
	"delibera/internal/store"
	"delibera/internal/store/reports"
	"delibera/internal/store/runs"
	"delibera/internal/telemetry"
)

// A Node is what an API process and a worker process have in common.
type Node struct {
	Telemetry *telemetry.Telemetry

	cfg     config.Config
	log     *zap.Logger
	db      *store.DB
	runs    *runs.Store
	reports *reports.Store
	roster  *roster.Roster
	output  *service.OutputDir
	cache   *service.Cache  // nil if it is off
	library *corpus.Library // nil if corpora are off
	// draining reports whether the node has been told to stop.
	draining func() bool
}

// WithNode builds a node, and runs its background loops for as long as fn runs. It does
// not wait for Redis: a process that starts first is not ready until Redis is.
func WithNode(ctx context.Context, name string, cfg config.Config, log *zap.Logger, fn func(*Node) error) (err error) {
	n := &Node{cfg: cfg, log: log, draining: func() bool { return ctx.Err() != nil }}
	n.roster, err = roster.New(cfg)
	if err != nil {
		return err
	}
	n.db, err = store.Open(cfg.RedisURL, cfg.KeyPrefix)
	if err != nil {
		return err
	}
	defer n.db.Close()
	n.runs = runs.New(n.db, runs.Options{
		MaxLen: cfg.StreamMaxlen, TenantMax: cfg.TenantMaxPending, StateTTL: cfg.StateTTL, MaxWait: cfg.MaxWait,
		MaxBytes: int64(cfg.MaxQueuedBytes), Tenants: cfg.Tenants(),
	})
	n.reports, n.output = reports.New(n.db), service.NewOutputDir(budgetedRuns{n.runs}, cfg.OutputDir, log)
	n.cache = n.newCache()
	var closeIndex func()
	n.library, closeIndex, err = n.openLibrary()
	if err != nil {
		return err
	}
	defer closeIndex()

	variable, collector := dotnet.OTLPEndpoint()
	n.Telemetry, err = telemetry.Start(ctx, name, telemetry.Variable{Name: variable, Value: collector}, log)
	if err != nil {
		return err
	}
	defer n.Telemetry.Close(ctx)
	n.Telemetry.WatchQueue(n.runs.Backlog)
	stopOps, err := n.serveOps(ctx)
	if err != nil {
		return err
	}
	defer stopOps()
	stopLoops := startLoops(ctx, n.inspectRedis, n.checkReplicas, n.sweep, n.pruneCache, n.sweepLibrary)
	defer stopLoops()
	return fn(n)
}

// startLoops runs each loop in a goroutine of its own until stop is called. The
// loops outlive ctx, because a node still needs them while it drains.
func startLoops(ctx context.Context, loops ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	for _, loop := range loops {
		wg.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		wg.Wait()
	}
}

// inspectRedis waits for Redis, and then warns of settings that can lose work.
func (n *Node) inspectRedis(ctx context.Context) {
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

func (n *Node) checkReplicas(ctx context.Context) {
	every(ctx, store.ReplicaCheckInterval, func() {
		if err := n.db.CheckReplicas(ctx); err != nil {
			n.log.Debug("check of replicas failed", zap.Error(err))
		}
	})
}

func (n *Node) sweep(ctx context.Context) {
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

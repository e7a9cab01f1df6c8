package app

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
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
	})
	n.reports, n.output = reports.New(n.db), service.NewOutputDir(n.runs, cfg.OutputDir, log)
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
	stopLoops := startLoops(ctx, n.inspectRedis, n.sweep, n.pruneCache, n.sweepLibrary)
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

// serveOps answers probes and metric scrapes until stop is called, so they still work during a
// drain.
func (n *Node) serveOps(ctx context.Context) (stop func(), err error) {
	if n.cfg.OpsAddr == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", n.cfg.OpsAddr)
	if err != nil {
		return nil, fmt.Errorf("DELIBERA_OPS_ADDR: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", n.Telemetry.Metrics())
	// Liveness does not depend on Redis, because a restart would only lose the calls in flight.
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := n.Ready(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "Ready")
	})
	server := n.NewHTTPServer(mux)
	n.log.Info("probes and metrics listening", zap.String("url", "http://"+listener.Addr().String()))
	wait := startLoops(ctx, func(context.Context) { _ = server.Serve(listener) })
	return func() {
		_ = server.Close()
		wait()
	}, nil
}

// NewHTTPServer limits how long a client may take to send. There is no WriteTimeout,
// which would end streams: each response sets a deadline when it starts to write.
func (n *Node) NewHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          zap.NewStdLog(n.log),
	}
}

// Ready returns nil if the node should get traffic, and otherwise the reason.
func (n *Node) Ready(ctx context.Context) error {
	if n.draining() {
		return service.ErrDraining
	}
	return n.db.Ping(ctx)
}

package app

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"

	"delibera/internal/server/api"
	"delibera/internal/server/service"
)

// serveOps answers probes and scrapes until the function that it returns is
// called, which is after any drain.
func (n *node) serveOps(ctx context.Context) (stop func(), err error) {
	if n.cfg.OpsAddr == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", n.cfg.OpsAddr)
	if err != nil {
		return nil, fmt.Errorf("DELIBERA_OPS_ADDR: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", n.telemetry.Metrics())
	// Liveness leaves Redis out: restarting would only drop the calls in flight.
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Alive") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := n.ready(r.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "Ready")
	})
	server := n.newServer(mux)
	n.log.Info("probes and metrics listening", zap.String("url", "http://"+listener.Addr().String()))
	wait := n.tend(ctx, func(context.Context) { _ = server.Serve(listener) })
	return func() {
		_ = server.Close()
		wait()
	}, nil
}

// newServer limits how long a client may take to send. There is no WriteTimeout,
// which would end streams: each response sets a deadline when it starts to write.
func (n *node) newServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          zap.NewStdLog(n.log),
	}
}

// ready reports why the node should get no traffic, if so.
func (n *node) ready(ctx context.Context) error {
	if n.draining() {
		return service.ErrDraining
	}
	return n.db.Ping(ctx)
}

func (f *front) diagnose(ctx context.Context) (api.Diagnostics, error) {
	backlog, err := f.runs.Backlog(ctx)
	if err != nil {
		return api.Diagnostics{}, err
	}
	workers, err := f.board.Live(ctx)
	if err != nil {
		return api.Diagnostics{}, err
	}
	server := f.db.Server(ctx)
	d := api.Diagnostics{
		Embedded: f.embedded, Sessions: f.cfg.WorkspaceRoot != "", Redis: api.Redis(server), Workers: workers, Warnings: server.Warnings(),
		Backlog: api.Backlog{
			Queued: backlog.Queued, Running: backlog.Running, AwaitingApproval: backlog.Parked,
			Capacity: f.cfg.StreamMaxlen, OldestWaitMs: backlog.OldestWait.Milliseconds(),
		},
	}
	if f.embedded {
		d.Warnings = append(d.Warnings, "Redis is embedded, so nothing survives exit: set DELIBERA_REDIS_URL")
	}
	if len(workers) == 0 {
		d.Warnings = append(d.Warnings, "no worker is running, so debates will wait: start one with the same Redis address and key prefix")
	}
	return d, nil
}

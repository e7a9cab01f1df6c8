// Package apiserver serves an API node: it puts every transport on one port and,
// when no Redis is configured, runs a Redis and a worker beside them. It is apart
// from package app so that the worker binary links no transport and no miniredis.
// It may import anything but cli.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/internal/app"
	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/console"
	"delibera/internal/server/grpc"
	"delibera/internal/server/inflight"
	"delibera/internal/server/mcp"
	"delibera/internal/server/openapi"
	"delibera/internal/server/rest"
	"delibera/internal/store/embedded"
)

const (
	shutdownTimeout = 10 * time.Second
	// shutdownDelay is how long a stopping node goes on serving while it says that it
	// is not ready, so that load balancers turn away before its port closes.
	shutdownDelay = 2 * time.Second

	maxStreams, streamWindow = 250, 256 << 10
)

// Run serves the API on the configured address until ctx is done.
func Run(ctx context.Context, cfg config.Config, log *zap.Logger) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.HTTPAddr)
	if err != nil {
		return fmt.Errorf("DELIBERA_HTTP_ADDR: %w", err)
	}
	return Serve(ctx, listener, cfg, log)
}

// Serve serves the API on a listener, which it closes. With no Redis address it
// also runs a Redis and a worker in this process.
func Serve(ctx context.Context, listener net.Listener, cfg config.Config, log *zap.Logger) error {
	defer listener.Close()
	standalone := cfg.RedisURL == ""
	if standalone {
		url, stopRedis, err := embedded.Start()
		if err != nil {
			return err
		}
		defer stopRedis()
		// No other worker can take over, so there is nothing to drain for.
		cfg.RedisURL, cfg.DrainTimeout = url, 0
		// The API and the worker each plan for half of the memory.
		cfg.Memory /= 2
		log.Warn("no DELIBERA_REDIS_URL: running an embedded Redis and worker, and nothing survives exit",
			zap.String("inspect", "redis-cli -u "+url))
	}
	return app.WithNode(ctx, "delibera-api", cfg, log, func(n *app.Node) error {
		a, err := n.NewAPI(standalone)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		if standalone {
			w, err := n.NewWorker()
			if err != nil {
				return err
			}
			group.Go(func() error { return w.Run(ctx) })
		}
		group.Go(func() error { return serve(ctx, listener, a, cfg, log) })
		return group.Wait()
	})
}

// newHandler puts every transport on one router.
func newHandler(a *app.API, cfg config.Config, log *zap.Logger) (http.Handler, error) {
	mounts, err := openapi.Routes()
	if err != nil {
		return nil, err
	}
	tenant, budget := run.Tenant(cfg.DefaultTenant), inflight.NewBudget(cfg.Memory.Requests())
	maps.Copy(mounts, console.Mounts())
	maps.Copy(mounts, grpc.New(a.Service, grpc.Options{DefaultTenant: tenant, Keys: a.Keys, Budget: budget, Ready: a.Ready}, log))
	mounts[mcp.Path] = mcp.New(a.Service, a.Keys, budget, log)
	return a.Telemetry.Requests(rest.New(a.Service, rest.Options{
		PublicURL: cfg.PublicURL, DefaultTenant: tenant, Keys: a.Keys, Budget: budget,
		Ready: a.Ready, Diagnose: a.Diagnose, Mounts: mounts,
	}, log)), nil
}

func serve(ctx context.Context, listener net.Listener, a *app.API, cfg config.Config, log *zap.Logger) error {
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && !addr.IP.IsLoopback() && len(a.Keys) == 0 {
		log.Warn("listening beyond loopback with no DELIBERA_API_KEYS: whoever can connect can read any tenant's debates and spend tokens")
	}
	handler, err := newHandler(a, cfg, log)
	if err != nil {
		return err
	}
	server := a.NewHTTPServer(handler)
	// gRPC needs HTTP/2, and any TLS ends before this server.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	// A request that waits for memory leaves its stream's window unread. The connection's window has
	// room for every stream's, so that such requests cannot stall the others on it.
	server.HTTP2 = &http.HTTP2Config{
		MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: streamWindow, MaxReceiveBufferPerConnection: maxStreams * streamWindow,
	}
	stopFeed := a.StartFeed(ctx)
	defer stopFeed()
	// Stopping the feed ends open streams, so their viewers resume on another node,
	// and makes requests that wait for a result answer 202.
	server.RegisterOnShutdown(stopFeed)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info("API listening", zap.String("url", "http://"+listener.Addr().String()+rest.Prefix),
		zap.String("console", "http://"+listener.Addr().String()+console.Path))
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	log.Info("draining")
	server.SetKeepAlivesEnabled(false)
	time.Sleep(min(shutdownDelay, cfg.DrainTimeout))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}

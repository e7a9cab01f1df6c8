package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/internal/app/config"
	"delibera/internal/engine/template"
	"delibera/internal/queue/feed"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/auth"
	"delibera/internal/server/console"
	"delibera/internal/server/grpc"
	"delibera/internal/server/mcp"
	"delibera/internal/server/openapi"
	"delibera/internal/server/rest"
	"delibera/internal/server/service"
	"delibera/internal/store/deltas"
	"delibera/internal/store/embedded"
)

const (
	feedRecheck     = 5 * time.Second
	shutdownTimeout = 10 * time.Second
	// lameDuck is how long a stopping node goes on serving while it says that it
	// is not ready, so that load balancers turn away before its port closes.
	lameDuck = 2 * time.Second
)

// RunAPI serves the API on the configured address until ctx is done.
func RunAPI(ctx context.Context, cfg config.Config, log *zap.Logger) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.HTTPAddr)
	if err != nil {
		return fmt.Errorf("DELIBERA_HTTP_ADDR: %w", err)
	}
	return ServeAPI(ctx, listener, cfg, log)
}

// ServeAPI serves the API on a listener, which it closes. With no Redis address
// it also runs a Redis and a worker: the same code, in one process.
func ServeAPI(ctx context.Context, listener net.Listener, cfg config.Config, log *zap.Logger) error {
	defer listener.Close()
	standalone := cfg.RedisURL == ""
	if standalone {
		redis, err := embedded.Start()
		if err != nil {
			return err
		}
		defer redis.Close()
		// No other worker can take over, so there is nothing to drain for.
		cfg.RedisURL, cfg.DrainTimeout = redis.URL(), 0
		log.Warn("no DELIBERA_REDIS_URL: running an embedded Redis and worker, and nothing survives exit",
			zap.String("inspect", "redis-cli -u "+redis.URL()))
	}
	return withNode(ctx, "delibera-api", cfg, log, func(n *node) error {
		front, err := n.newFront(standalone)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		if standalone {
			w, err := n.newWorker()
			if err != nil {
				return err
			}
			group.Go(func() error { return w.run(ctx) })
		}
		group.Go(func() error { return front.serve(ctx, listener) })
		return group.Wait()
	})
}

// A front is the API side of a node.
type front struct {
	*node
	feed     *feed.Feed[api.Event]
	service  *service.Service
	deltas   *deltas.Receiver
	keys     auth.Keys
	embedded bool
}

func (n *node) newFront(embedded bool) (*front, error) {
	templates, err := loadTemplates(n.cfg.TemplatesDir)
	if err != nil {
		return nil, err
	}
	workflows, err := n.loadWorkflows()
	if err != nil {
		return nil, err
	}
	f := &front{node: n, embedded: embedded, deltas: deltas.NewReceiver(n.db), feed: feed.New(n.runs, service.Renderer, feedRecheck, n.log)}
	n.telemetry.WatchViewers(f.feed.Viewers)
	if f.keys, err = auth.ParseKeys(n.cfg.APIKeys); err != nil {
		return nil, fmt.Errorf("DELIBERA_API_KEYS: %w", err)
	}
	f.service, err = service.New(service.Options{
		Runs: n.runs, Feed: f.feed, Templates: templates, Roster: n.roster, Output: n.archive, Deltas: f.deltas, Cache: n.cache, Library: n.library,
		Defaults:  service.Defaults{Strategy: n.cfg.Strategy, Rounds: n.cfg.MaxRounds, Temperature: n.cfg.Temperature},
		Workflows: workflows,
	})
	return f, err
}

// loadTemplates returns the built-in councils, and any in dir over them.
func loadTemplates(dir string) (*template.Catalog, error) {
	builtin, err := template.Builtin()
	if err != nil || dir == "" {
		return builtin, err
	}
	own, err := template.Load(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("DELIBERA_TEMPLATES_DIR (%s): %w", dir, err)
	}
	return builtin.With(own), nil
}

// handler puts every transport on one router.
func (f *front) handler() (http.Handler, error) {
	mounts, err := openapi.Routes()
	if err != nil {
		return nil, err
	}
	tenant := run.Tenant(f.cfg.DefaultTenant)
	maps.Copy(mounts, console.Mounts())
	maps.Copy(mounts, grpc.New(f.service, grpc.Options{DefaultTenant: tenant, Keys: f.keys, Ready: f.ready}, f.log))
	mounts[mcp.Path] = mcp.New(f.service, f.keys, f.log)
	return f.telemetry.Requests(rest.New(f.service, rest.Options{
		PublicURL: f.cfg.PublicURL, DefaultTenant: tenant, Keys: f.keys,
		Ready: f.ready, Diagnose: f.diagnose, Mounts: mounts,
	}, f.log)), nil
}

func (f *front) serve(ctx context.Context, listener net.Listener) error {
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && !addr.IP.IsLoopback() && len(f.keys) == 0 {
		f.log.Warn("listening beyond loopback with no DELIBERA_API_KEYS: whoever can connect can read any tenant's debates and spend tokens")
	}
	handler, err := f.handler()
	if err != nil {
		return err
	}
	server := f.newServer(handler)
	// gRPC needs HTTP/2, and any TLS ends before this server.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	stopFeed := f.tend(ctx, f.deltas.Run, func(ctx context.Context) { _ = f.feed.Run(ctx) })
	defer stopFeed()
	// Streams then end, so that viewers resume elsewhere, and waiting creates answer 202.
	server.RegisterOnShutdown(stopFeed)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	f.log.Info("API listening", zap.String("url", "http://"+listener.Addr().String()+rest.Prefix),
		zap.String("console", "http://"+listener.Addr().String()+console.Path))
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	f.log.Info("draining")
	server.SetKeepAlivesEnabled(false)
	time.Sleep(min(lameDuck, f.cfg.DrainTimeout))
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}

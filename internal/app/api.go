package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/internal/api"
	"delibera/internal/config"
	"delibera/internal/feed"
	"delibera/internal/run"
	"delibera/internal/service"
	"delibera/internal/store/embedded"
	"delibera/internal/template"
	"delibera/internal/transport/rest"
)

const (
	feedRecheck     = 5 * time.Second
	shutdownTimeout = 10 * time.Second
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
	n, err := openNode(cfg, log)
	if err != nil {
		return err
	}
	defer n.close()
	front, err := n.newFront()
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
	defer n.tend(ctx, n.inspectRedis, n.sweep)()
	group.Go(func() error { return front.serve(ctx, listener) })
	return group.Wait()
}

// A front is the API side of a node.
type front struct {
	*node
	feed    *feed.Feed[api.Event]
	service *service.Service
}

func (n *node) newFront() (*front, error) {
	templates, err := template.Builtin()
	if err != nil {
		return nil, err
	}
	f := &front{node: n, feed: feed.New(n.runs, service.Renderer, feedRecheck, n.log)}
	f.service, err = service.New(service.Options{
		Runs: n.runs, Feed: f.feed, Templates: templates, Roster: n.roster, Archive: n.archive,
		Defaults: service.Defaults{Strategy: n.cfg.Strategy, Rounds: n.cfg.MaxRounds, Temperature: n.cfg.Temperature},
	})
	return f, err
}

func (f *front) serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: rest.New(f.service, rest.Options{
			PublicURL: f.cfg.PublicURL, DefaultTenant: run.Tenant(f.cfg.DefaultTenant), Ready: f.db.Ping,
		}, f.log),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          zap.NewStdLog(f.log),
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		f.log.Info("API listening", zap.String("url", "http://"+listener.Addr().String()+rest.Prefix))
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	// When the feed stops, streams end and waiting creates answer 202.
	group.Go(func() error { return f.feed.Run(ctx) })
	group.Go(func() error {
		<-ctx.Done()
		patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		if server.Shutdown(patience) != nil {
			return server.Close()
		}
		return nil
	})
	return group.Wait()
}

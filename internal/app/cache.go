package app

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/server/service"
	"delibera/internal/store/cache"
	"delibera/internal/store/filecache"
)

// newCache returns nil if the cache is off.
func (n *node) newCache() *service.Cache {
	var providers strings.Builder
	for _, p := range n.roster.Providers() {
		fmt.Fprintf(&providers, "%q %q %q\n", p.Name, p.Type, p.URL())
	}
	switch n.cfg.Cache {
	case config.CacheRedis:
		return service.NewCache(cache.New(n.db, n.cfg.CacheTTL), providers.String(), n.log)
	case config.CacheFile:
		return service.NewCache(filecache.New(n.cfg.CacheDir, n.cfg.CacheTTL), providers.String(), n.log)
	default:
		return nil
	}
}

// filling stores the handler's results in the cache, if there is one.
func (n *node) filling(next worker.Handler) worker.Handler {
	if n.cache == nil {
		return next
	}
	return func(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error) {
		result, err := next(ctx, claim, journal)
		if err == nil {
			n.cache.Fill(ctx, claim, journal.Entries(), result)
		}
		return result, err
	}
}

// announceServers tells API nodes, now and until the worker drains, whose cached
// verdicts are still good. The first time is before the worker takes any job.
func (n *node) announceServers(ctx context.Context) (again func(context.Context)) {
	const interval = 5 * time.Second
	announce := func(ctx context.Context) {
		if n.cache == nil || n.draining() {
			return
		}
		if err := n.cache.Announce(ctx); err != nil {
			n.log.Debug("cannot announce this worker's providers to the cache", zap.Error(err))
		}
	}
	announce(ctx)
	return func(ctx context.Context) {
		every(ctx, min(interval, max(n.cfg.CacheTTL/2, 100*time.Millisecond)), func() { announce(ctx) })
	}
}

// pruneCache does for files what a TTL does in Redis.
func (n *node) pruneCache(ctx context.Context) {
	if n.cfg.Cache != config.CacheFile {
		return
	}
	files := filecache.New(n.cfg.CacheDir, n.cfg.CacheTTL)
	every(ctx, min(max(n.cfg.CacheTTL, time.Second), time.Hour), func() {
		if err := files.Prune(); err != nil {
			n.log.Warn("cannot prune DELIBERA_CACHE_DIR", zap.Error(err))
		}
	})
}

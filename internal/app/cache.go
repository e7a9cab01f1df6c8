package app

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/server/service"
	"delibera/internal/store/cache"
	"delibera/internal/store/filecache"
)

// newCache returns nil if the cache is off.
func (n *Node) newCache() *service.Cache {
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

// announceProviders tells API nodes which providers this worker calls, so that they
// ignore verdicts that were cached from others. A draining worker stays silent,
// because its successor may have different providers.
func (w *Worker) announceProviders(ctx context.Context) {
	if w.cache == nil || w.draining() {
		return
	}
	if err := w.cache.Announce(ctx); err != nil {
		w.log.Debug("cannot announce this worker's providers to the cache", zap.Error(err))
	}
}

func (w *Worker) keepAnnouncingProviders(ctx context.Context) {
	every(ctx, min(5*time.Second, max(w.cfg.CacheTTL/2, 100*time.Millisecond)), func() { w.announceProviders(ctx) })
}

// pruneCache does for files what a TTL does in Redis.
func (n *Node) pruneCache(ctx context.Context) {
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

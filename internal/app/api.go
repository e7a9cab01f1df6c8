package app

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"delibera/internal/queue/feed"
	"delibera/internal/server/api"
	"delibera/internal/server/auth"
	"delibera/internal/server/service"
	"delibera/internal/store/deltas"
	"delibera/internal/text/plain"
)

const feedRecheck = 5 * time.Second

// An API is everything behind an API node's transports.
type API struct {
	*Node
	Service *service.Service
	Keys    auth.Keys

	feed     *feed.Feed[api.Event]
	deltas   *deltas.Receiver
	embedded bool
}

// NewAPI builds the service. Embedded says that Redis runs in this process.
func (n *Node) NewAPI(embedded bool) (*API, error) {
	a := &API{Node: n, embedded: embedded, deltas: deltas.NewReceiver(n.db), feed: feed.New(n.runs, service.Renderer, feedRecheck, n.log)}
	n.Telemetry.WatchViewers(a.feed.Viewers)
	opts := service.Options{Runs: budgetedRuns{n.runs}, Feed: a.feed, Roster: n.roster, Deltas: a.deltas, Library: n.library}
	err := n.offerDebates(&opts)
	if err != nil {
		return nil, err
	}
	if err := n.offerSessions(&opts); err != nil {
		return nil, err
	}
	a.Keys, err = auth.ParseKeys(n.cfg.APIKeys)
	if err != nil {
		return nil, fmt.Errorf("DELIBERA_API_KEYS: %w", err)
	}
	a.Service, err = service.New(opts)
	return a, err
}

// StartFeed delivers log entries and tokens to viewers, and migrates stored runs, until stop is called.
func (a *API) StartFeed(ctx context.Context) (stop func()) {
	return startLoops(ctx, a.deltas.Run, a.feed.Run, a.migrate)
}

// migrate converts stored runs to this release's format. It goes on, because API nodes of the release
// before may still be adding some.
func (a *API) migrate(ctx context.Context) {
	const interval = 5 * time.Second
	every(ctx, interval, func() {
		if err := a.runs.Migrate(ctx); err != nil {
			a.log.Debug("migration failed", zap.Error(err))
		}
	})
}

// Diagnose reports the health of the whole installation.
func (a *API) Diagnose(ctx context.Context) (api.Diagnostics, error) {
	backlog, err := a.runs.Backlog(ctx)
	if err != nil {
		return api.Diagnostics{}, err
	}
	workers, err := a.reports.Live(ctx)
	if err != nil {
		return api.Diagnostics{}, err
	}
	for i, line := range backlog.Lines {
		backlog.Lines[i] = a.withoutPrivateNames(line)
	}
	server := a.db.Server(ctx)
	d := api.Diagnostics{
		Embedded: a.embedded, Sessions: a.cfg.WorkspaceRoot != "", Workers: workers, Warnings: server.Warnings(),
		Redis: api.Redis{
			Version: server.Version, EvictionPolicy: server.EvictionPolicy, AppendOnly: server.AppendOnly, AppendFsync: server.AppendFsync,
		},
		Backlog: api.Backlog{
			Queued: backlog.Queued, Running: backlog.Running, AwaitingApproval: backlog.Parked,
			Capacity: a.cfg.StreamMaxlen, OldestWaitMs: backlog.OldestWait.Milliseconds(), Waiting: backlog.Lines,
		},
	}
	if a.embedded {
		d.Warnings = append(d.Warnings, "Redis is embedded, so nothing survives exit: set DELIBERA_REDIS_URL")
	}
	if a.runs.NearlyFull(ctx) {
		d.Warnings = append(d.Warnings, "Redis is nearly full, so new runs get 429: raise its maxmemory, or shorten DELIBERA_STATE_TTL")
	}
	if len(workers) == 0 {
		d.Warnings = append(d.Warnings, "no worker is running, so debates will wait: start one with the same Redis address and key prefix")
	}
	for _, line := range backlog.Lines {
		d.Warnings = append(d.Warnings, fmt.Sprintf("%s set aside: %s", plain.Count(line.Runs, "run"), line.Cause))
	}
	return d, nil
}

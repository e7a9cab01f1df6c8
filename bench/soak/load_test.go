package soak

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"delibera/bench/live"
	"delibera/internal/server/api"
)

const (
	// pace is the time between visits.
	pace = 800 * time.Millisecond
	// patience is far longer than a visit takes, even on a busy machine.
	patience = 3 * time.Minute
)

// A visit is one way of using the product. The number makes its question unique.
type visit func(ctx context.Context, site *live.Site, n int) error

// load makes each kind of visit in turn for the duration, or until one fails.
// It returns their number once all have ended.
func load(ctx context.Context, site *live.Site, duration time.Duration) (int, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	visits := []visit{watch, cancel, approve, repeat, leave, wait}
	ticker := time.NewTicker(pace)
	defer ticker.Stop()
	var running sync.WaitGroup
	made := 0
	for end := time.Now().Add(duration); ctx.Err() == nil && time.Now().Before(end); made++ {
		n := made
		running.Go(func() {
			ctx, done := context.WithTimeout(ctx, patience)
			defer done()
			if err := visits[n%len(visits)](ctx, site, n); err != nil {
				fail(fmt.Errorf("visit %d: %w", n, err))
			}
		})
		<-ticker.C
	}
	running.Wait()
	return made, context.Cause(ctx)
}

func review(n int, options api.Options) string {
	return live.Review(fmt.Sprintf("Should change %d be merged?", n), 2<<10, 2, options)
}

// watch follows a debate at every level of detail.
func watch(ctx context.Context, site *live.Site, n int) error {
	id, err := site.With("Idempotency-Key", strconv.Itoa(n)).Create(ctx, review(n, api.Options{}))
	if err != nil {
		return err
	}
	details := []string{"rounds", "turns", "tokens", "tokens"}
	errs := make([]error, len(details))
	var viewers sync.WaitGroup
	for i, detail := range details {
		viewers.Go(func() { errs[i] = site.Await(ctx, id, detail, api.EventCompleted) })
	}
	viewers.Wait()
	return errors.Join(errs...)
}

// cancel cancels a debate while its model calls are in flight.
func cancel(ctx context.Context, site *live.Site, n int) error {
	// The gate keeps it from completing first, however late the request.
	id, err := site.Create(ctx, review(n, api.Options{Approval: "Always"}))
	if err != nil {
		return err
	}
	if err := site.Await(ctx, id, "turns", api.EventRound); err != nil {
		return err
	}
	if _, err := site.Call(ctx, http.MethodDelete, "/debates/"+string(id), ""); err != nil {
		return err
	}
	return site.Await(ctx, id, "rounds", api.EventCancelled)
}

// approve passes a debate through its gate.
func approve(ctx context.Context, site *live.Site, n int) error {
	id, err := site.Create(ctx, review(n, api.Options{Approval: "Always"}))
	if err != nil {
		return err
	}
	if err := site.Await(ctx, id, "rounds", api.EventApproval); err != nil {
		return err
	}
	if _, err := site.Call(ctx, http.MethodPost, "/debates/"+string(id)+"/approve", `{"decision":"APPROVE"}`); err != nil {
		return err
	}
	return site.Await(ctx, id, "rounds", api.EventCompleted)
}

// repeat asks the same question on several visits in a row, so that most are cache hits.
func repeat(ctx context.Context, site *live.Site, n int) error {
	id, err := site.Create(ctx, review(-n/30, api.Options{}))
	if err != nil {
		return err
	}
	return site.Await(ctx, id, "rounds", api.EventCompleted)
}

// leave disconnects in the middle of a stream of tokens, and comes back later.
func leave(ctx context.Context, site *live.Site, n int) error {
	id, err := site.Create(ctx, review(n, api.Options{}))
	if err != nil {
		return err
	}
	if err := site.Await(ctx, id, "tokens", api.EventTurn); err != nil {
		return err
	}
	return site.Await(ctx, id, "rounds", api.EventCompleted)
}

// wait keeps its request open for the verdict, as a tenant never seen before.
func wait(ctx context.Context, site *live.Site, n int) error {
	tenant := site.With("X-Tenant-Id", "tenant-"+strconv.Itoa(n))
	if _, err := tenant.Call(ctx, http.MethodPost, "/debates", review(n, api.Options{})); err != nil {
		return err
	}
	_, err := tenant.Call(ctx, http.MethodGet, "/debates?status=Completed", "")
	return err
}

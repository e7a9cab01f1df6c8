// Package presence keeps what each worker last said of itself. The reports are
// for people: nothing in the queue depends on them.
package presence

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/store"
)

// A Board holds the reports of one installation.
type Board struct{ db *store.DB }

// New returns the board in db.
func New(db *store.DB) *Board { return &Board{db: db} }

type posting struct {
	Format int `json:"format"`
	api.Worker
	Until time.Time `json:"until"`
}

// Post puts up a report that stands for ttl.
func (b *Board) Post(ctx context.Context, report api.Worker, ttl time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	text, err := run.Encode(posting{Format: 1, Worker: report, Until: run.Now().Add(ttl)})
	if err != nil {
		return err
	}
	_, err = b.db.Client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, b.db.Keys.Workers, report.Name, string(text))
		pipe.PExpire(ctx, b.db.Keys.Workers, ttl)
		return nil
	})
	return store.Wrap("post a report", err)
}

// Remove takes down the reports of the named workers.
func (b *Board) Remove(ctx context.Context, names ...string) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	return store.Wrap("remove a report", b.db.Client.HDel(ctx, b.db.Keys.Workers, names...).Err())
}

// Live returns the reports that still stand, by name, and removes the others.
func (b *Board) Live(ctx context.Context) ([]api.Worker, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	texts, err := b.db.Client.HGetAll(ctx, b.db.Keys.Workers).Result()
	if err != nil {
		return nil, store.Wrap("read the reports", err)
	}
	live := []api.Worker{}
	var lapsed []string
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		var p posting
		if json.Unmarshal([]byte(texts[name]), &p) == nil && time.Now().Before(p.Until) {
			live = append(live, p.Worker)
		} else {
			lapsed = append(lapsed, name)
		}
	}
	if len(lapsed) == 0 {
		return live, nil
	}
	return live, b.Remove(ctx, lapsed...)
}

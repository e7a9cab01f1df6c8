// Package presence keeps what each worker last said of itself. The reports are
// for people: nothing in the queue depends on them. It imports only store and run.
package presence

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// A Report is what a worker says of itself.
type Report struct {
	Name        string       `json:"name"`
	Running     int          `json:"running"`
	Concurrency int          `json:"concurrency"`
	Draining    bool         `json:"draining"`
	SeenAt      time.Time    `json:"seenAt"`
	Providers   []ModelCheck `json:"providers"`
}

// A ModelCheck says whether a worker can call a model.
type ModelCheck struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	OK       bool   `json:"ok"`
	Error    string `json:"error,omitempty"`
}

// A record is a report as it is stored. It carries its own expiry, because a
// field of a hash cannot have a TTL before Redis 7.4.
type record struct {
	Format int `json:"format"`
	Report
	Until time.Time `json:"until"`
}

// A Store keeps the reports of one installation.
type Store struct{ db *store.DB }

// New returns the reports in db.
func New(db *store.DB) *Store { return &Store{db: db} }

// Put stores a report that is valid for ttl.
func (s *Store) Put(ctx context.Context, report Report, ttl time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	text, err := run.Encode(record{Format: 1, Report: report, Until: run.Now().Add(ttl)})
	if err != nil {
		return err
	}
	_, err = s.db.Client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, s.db.Keys.Workers, report.Name, string(text))
		pipe.PExpire(ctx, s.db.Keys.Workers, ttl)
		return nil
	})
	return store.Wrap("post a report", err)
}

// Remove deletes the reports of the named workers.
func (s *Store) Remove(ctx context.Context, names ...string) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	return store.Wrap("remove a report", s.db.Client.HDel(ctx, s.db.Keys.Workers, names...).Err())
}

// Live returns the reports that are still valid, sorted by name, and removes the others.
func (s *Store) Live(ctx context.Context) ([]Report, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	texts, err := s.db.Client.HGetAll(ctx, s.db.Keys.Workers).Result()
	if err != nil {
		return nil, store.Wrap("read the reports", err)
	}
	var live []Report
	var expired []string
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		var r record
		if json.Unmarshal([]byte(texts[name]), &r) == nil && time.Now().Before(r.Until) {
			live = append(live, r.Report)
		} else {
			expired = append(expired, name)
		}
	}
	if len(expired) == 0 {
		return live, nil
	}
	return live, s.Remove(ctx, expired...)
}

// Package reports keeps what each worker last said of itself, and how models' tool calls went.
// Both are for people: neither the queue nor routing depends on them. It imports only store
// and run.
package reports

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	format = 1
	// toolRetention is how long a tenant's tool counts outlast its last call.
	toolRetention = 30 * 24 * time.Hour
)

// A record is a worker's report as it is stored. It carries its own expiry, because a
// field of a hash cannot have a TTL before Redis 7.4.
type record struct {
	Format int `json:"format"`
	run.WorkerReport
	Until time.Time `json:"until"`
}

// A Store keeps the reports of one installation.
type Store struct{ db *store.DB }

// New returns the reports in db.
func New(db *store.DB) *Store { return &Store{db: db} }

// Put stores a worker's report that is valid for ttl.
func (s *Store) Put(ctx context.Context, report run.WorkerReport, ttl time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	text, err := run.Encode(record{Format: format, WorkerReport: report, Until: run.Now().Add(ttl)})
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

// Live returns the workers' reports that are still valid, sorted by name, and removes the others.
func (s *Store) Live(ctx context.Context) ([]run.WorkerReport, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	texts, err := s.db.Client.HGetAll(ctx, s.db.Keys.Workers).Result()
	if err != nil {
		return nil, store.Wrap("read the reports", err)
	}
	live := []run.WorkerReport{} // in JSON, an empty list and not null
	var expired []string
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		var r record
		if json.Unmarshal([]byte(texts[name]), &r) == nil && time.Now().Before(r.Until) {
			live = append(live, r.WorkerReport)
		} else {
			expired = append(expired, name)
		}
	}
	if len(expired) == 0 {
		return live, nil
	}
	return live, s.Remove(ctx, expired...)
}

func (s *Store) toolsKey(tenant run.Tenant) string {
	return s.db.Keys.Tools + url.QueryEscape(string(tenant))
}

// counters are the counts of a model, by their names in the hash.
func counters(r *run.Reliability) map[string]*int {
	return map[string]*int{"calls": &r.Calls, "salvaged": &r.Salvaged, "denied": &r.Denied, "failed": &r.Failed}
}

// CountTools adds to a model's counts, in fields such as "calls ollama/qwen2.5:14b".
func (s *Store) CountTools(ctx context.Context, tenant run.Tenant, more run.Reliability) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	key := s.toolsKey(tenant)
	_, err := s.db.Client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for name, n := range counters(&more) {
			pipe.HIncrBy(ctx, key, name+" "+more.Model, int64(*n))
		}
		pipe.HSetNX(ctx, key, "format", format)
		pipe.PExpire(ctx, key, toolRetention)
		return nil
	})
	return store.Wrap("count a tool call", err)
}

// Reliability returns a tenant's tool counts, in the order of the models' names.
func (s *Store) Reliability(ctx context.Context, tenant run.Tenant) ([]run.Reliability, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	fields, err := s.db.Client.HGetAll(ctx, s.toolsKey(tenant)).Result()
	var models []run.Reliability
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if model, ok := strings.CutPrefix(field, "calls "); ok {
			r := run.Reliability{Model: model}
			for name, n := range counters(&r) {
				*n, _ = strconv.Atoi(fields[name+" "+model])
			}
			models = append(models, r)
		}
	}
	return models, store.Wrap("read tool counts", err)
}

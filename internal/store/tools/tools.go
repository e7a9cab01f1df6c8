// Package tools counts how models' tool calls went. The counts are for people:
// routing does not depend on them. It imports only store and run.
package tools

import (
	"context"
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
	// retention is how long a tenant's counts outlast its last call.
	retention = 30 * 24 * time.Hour
)

// Counts are how many tool calls a model made, and how many of those had to be
// repaired, were not allowed, or failed.
type Counts struct {
	Model                           string
	Calls, Salvaged, Denied, Failed int
}

// A Store keeps the counts of one installation.
type Store struct{ db *store.DB }

// New returns the counts in db.
func New(db *store.DB) *Store { return &Store{db: db} }

func (s *Store) key(tenant run.Tenant) string {
	return s.db.Keys.Tools + url.QueryEscape(string(tenant))
}

// counters are the counts of a model, by their names in the hash.
func counters(r *Counts) map[string]*int {
	return map[string]*int{"calls": &r.Calls, "salvaged": &r.Salvaged, "denied": &r.Denied, "failed": &r.Failed}
}

// Add adds to a model's counts, in fields such as "calls ollama/qwen2.5:14b".
func (s *Store) Add(ctx context.Context, tenant run.Tenant, more Counts) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	key := s.key(tenant)
	_, err := s.db.Client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for name, n := range counters(&more) {
			pipe.HIncrBy(ctx, key, name+" "+more.Model, int64(*n))
		}
		pipe.HSetNX(ctx, key, "format", format)
		pipe.PExpire(ctx, key, retention)
		return nil
	})
	return store.Wrap("count a tool call", err)
}

// List returns a tenant's counts, in the order of the models' names.
func (s *Store) List(ctx context.Context, tenant run.Tenant) ([]Counts, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	fields, err := s.db.Client.HGetAll(ctx, s.key(tenant)).Result()
	var models []Counts
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if model, ok := strings.CutPrefix(field, "calls "); ok {
			r := Counts{Model: model}
			for name, n := range counters(&r) {
				*n, _ = strconv.Atoi(fields[name+" "+model])
			}
			models = append(models, r)
		}
	}
	return models, store.Wrap("read tool counts", err)
}

// Package tools counts how models' tool calls went. The counts are for people:
// routing does not depend on them.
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

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	format = 1
	// keep is how long a tenant's counts outlast its last call.
	keep = 30 * 24 * time.Hour
)

// A Tally holds the counts of one installation.
type Tally struct{ db *store.DB }

// New returns the tally in db.
func New(db *store.DB) *Tally { return &Tally{db: db} }

func (t *Tally) key(tenant run.Tenant) string {
	return t.db.Keys.Tools + url.QueryEscape(string(tenant))
}

// counters are the counts of a model, by their names in the hash.
func counters(r *workflow.Reliability) map[string]*int {
	return map[string]*int{"calls": &r.Calls, "salvaged": &r.Salvaged, "denied": &r.Denied, "failed": &r.Failed}
}

// Add adds to a model's counts, in fields such as "calls ollama/qwen2.5:14b".
func (t *Tally) Add(ctx context.Context, tenant run.Tenant, more workflow.Reliability) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	key := t.key(tenant)
	_, err := t.db.Client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		for name, n := range counters(&more) {
			pipe.HIncrBy(ctx, key, name+" "+more.Model, int64(*n))
		}
		pipe.HSetNX(ctx, key, "format", format)
		pipe.PExpire(ctx, key, keep)
		return nil
	})
	return store.Wrap("count a tool call", err)
}

// Reliability returns a tenant's counts, in the order of the models' names.
func (t *Tally) Reliability(ctx context.Context, tenant run.Tenant) ([]workflow.Reliability, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	fields, err := t.db.Client.HGetAll(ctx, t.key(tenant)).Result()
	var models []workflow.Reliability
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if model, ok := strings.CutPrefix(field, "calls "); ok {
			r := workflow.Reliability{Model: model}
			for name, n := range counters(&r) {
				*n, _ = strconv.Atoi(fields[name+" "+model])
			}
			models = append(models, r)
		}
	}
	return models, store.Wrap("read tool counts", err)
}

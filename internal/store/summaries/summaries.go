// Package summaries keeps, beside a run, a value that was worked out from its log. It imports only
// store and run.
package summaries

import (
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

//go:embed put.lua
var putSource string

// A Store has the summaries of one installation.
type Store struct {
	db        *store.DB
	put       *redis.Script
	retention time.Duration
}

// New returns the summaries in db. Retention is for runs that do not record their own.
func New(db *store.DB, retention time.Duration) *Store {
	return &Store{db: db, put: redis.NewScript(putSource), retention: retention}
}

// Get returns a run's summary, or nil if it has none.
func (s *Store) Get(ctx context.Context, id run.ID) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	value, err := s.db.Client.Get(ctx, s.db.Keys.Summary+string(id)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return value, store.Wrap("read a summary", err)
}

// Put replaces a run's summary. It stores nothing for a run that is gone.
func (s *Store) Put(ctx context.Context, id run.ID, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	keys := []string{s.db.Keys.Summary + string(id), s.db.Keys.State + string(id)}
	return store.Wrap("write a summary", s.put.Run(ctx, s.db.Client, keys, value, s.retention.Milliseconds()).Err())
}

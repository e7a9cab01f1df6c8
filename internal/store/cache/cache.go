// Package cache keeps the results of debates in Redis until they expire. It imports only
// store.
package cache

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/store"
)

// A Cache keeps values under keys of hexadecimal digits.
type Cache struct {
	db  *store.DB
	ttl time.Duration
}

// New returns the cache in db, whose values last for ttl.
func New(db *store.DB, ttl time.Duration) *Cache { return &Cache{db: db, ttl: ttl} }

// Get returns a value, or nil if there is none.
func (c *Cache) Get(ctx context.Context, key string) ([]byte, error) {
	// A request to create a debate waits for this read and then for the queue, and must still
	// report an outage within three seconds.
	const timeout = 400 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	value, err := c.db.Client.Get(ctx, c.db.Keys.Cache+key).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return value, store.Wrap("read the cache", err)
}

// Put stores a value in place of any other.
func (c *Cache) Put(ctx context.Context, key string, value []byte) error {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	return store.Wrap("write the cache", c.db.Client.Set(ctx, c.db.Keys.Cache+key, value, c.ttl).Err())
}

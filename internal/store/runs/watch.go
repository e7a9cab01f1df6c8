package runs

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

// Notices yields what is appended to any log, until ctx is done or it yields an error. The
// first batch is empty and marks the start: no later entry will be missed, unless the stream
// is trimmed faster than it is read.
func (s *Store) Notices(ctx context.Context) iter.Seq2[[]run.Notice, error] {
	return func(yield func([]run.Notice, error) bool) {
		// Only closing its connection interrupts a blocked read.
		reader := s.db.Dedicated()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(ctx, func() { _ = reader.Close() })

		cursor := "0-0"
		newest, err := reader.XRevRangeN(ctx, s.db.Keys.Events, "+", "-", 1).Result()
		if len(newest) > 0 {
			cursor = newest[0].ID
		}
		var batch []run.Notice
		for ctx.Err() == nil && yield(batch, store.Wrap("read events", err)) && err == nil {
			batch, cursor, err = s.readNotices(ctx, reader, cursor)
		}
	}
}

func (s *Store) readNotices(ctx context.Context, reader redis.Cmdable, after string) ([]run.Notice, string, error) {
	const block, count = 5 * time.Second, 1000
	ctx, cancel := context.WithTimeout(ctx, block+store.RequestTimeout)
	defer cancel()
	streams, err := reader.XRead(ctx, &redis.XReadArgs{Streams: []string{s.db.Keys.Events, after}, Count: count, Block: block}).Result()
	if errors.Is(err, redis.Nil) {
		err = nil
	}
	var notices []run.Notice
	for _, stream := range streams {
		for _, m := range stream.Messages {
			id, _ := m.Values["id"].(string)
			text, _ := m.Values["position"].(string)
			position, _ := strconv.Atoi(text)
			notices, after = append(notices, run.Notice{ID: run.ID(id), Position: position}), m.ID
		}
	}
	return notices, after, err
}

// Signals yields cancellations and releases until ctx is done. It reconnects by
// itself, and then yields a release in case it missed one.
func (c *Consumer) Signals(ctx context.Context) iter.Seq[run.Signal] {
	return func(yield func(run.Signal) bool) {
		const pingEvery = 15 * time.Second
		sub := c.store.db.Client.Subscribe(ctx, c.store.db.Keys.Signals)
		defer func() { _ = sub.Close() }()
		received := sub.ChannelWithSubscriptions(redis.WithChannelHealthCheckInterval(pingEvery))
		for {
			select {
			case <-ctx.Done():
				return
			case item, open := <-received:
				if !open || !yield(signalOf(item)) {
					return
				}
			}
		}
	}
}

func signalOf(item any) run.Signal {
	if m, ok := item.(*redis.Message); ok {
		if id, ok := strings.CutPrefix(m.Payload, "cancelled "); ok {
			return run.Signal{Cancelled: run.ID(id)}
		}
	}
	return run.Signal{}
}

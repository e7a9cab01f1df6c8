package deltas

import (
	"context"
	"encoding/json"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	// watchFor is how long a node's word that it watches a run stands.
	watchFor = 15 * time.Second
	// backlog is how far a viewer may fall behind before it loses words.
	backlog = 128
)

// A Receiver hands words to the viewers on one API node.
type Receiver struct {
	db    *store.DB
	added chan struct{}

	mu        sync.Mutex
	listeners map[run.ID]audience
}

// An audience is the listeners to one run.
type audience map[chan *run.EncodedDelta]bool

// NewReceiver returns a receiver, which hears nothing until it is run.
func NewReceiver(db *store.DB) *Receiver {
	return &Receiver{db: db, added: make(chan struct{}, 1), listeners: map[run.ID]audience{}}
}

// Listen delivers a run's words until stop is called. Listeners share them, and
// must not change them. The caller has checked the tenant.
func (r *Receiver) Listen(id run.ID) (words <-chan *run.EncodedDelta, stop func()) {
	listener := make(chan *run.EncodedDelta, backlog)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listeners[id] == nil {
		r.listeners[id] = audience{}
		select {
		case r.added <- struct{}{}:
		default:
		}
	}
	r.listeners[id][listener] = true
	return listener, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.listeners[id], listener)
		if len(r.listeners[id]) == 0 {
			delete(r.listeners, id)
		}
	}
}

// Run subscribes whenever there are listeners, until ctx is done.
func (r *Receiver) Run(ctx context.Context) {
	for {
		select {
		case <-r.added:
			r.subscribe(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (r *Receiver) subscribe(ctx context.Context) {
	sub := r.db.Client.Subscribe(ctx, r.db.Keys.Deltas)
	defer func() { _ = sub.Close() }()
	renew := time.NewTicker(watchFor / 3)
	defer renew.Stop()
	// Workers are told only once the subscription stands, or the first words would be lost.
	var added <-chan struct{}
	for received, wanted := sub.ChannelWithSubscriptions(), true; wanted; {
		select {
		case item := <-received:
			if m, ok := item.(*redis.Message); ok {
				r.deliver(m.Payload)
			} else {
				added, wanted = r.added, r.announce(ctx)
			}
		case <-added:
			wanted = r.announce(ctx)
		case <-renew.C:
			wanted = r.announce(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// announce tells workers which runs are watched, and reports whether any is.
func (r *Receiver) announce(ctx context.Context) bool {
	now := time.Now()
	var members []redis.Z
	r.mu.Lock()
	for id := range r.listeners {
		members = append(members, redis.Z{Score: float64(now.Add(watchFor).UnixMilli()), Member: string(id)})
	}
	r.mu.Unlock()
	if len(members) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	_, _ = r.db.Client.TxPipelined(ctx, func(pipe redis.Pipeliner) error { // the next renewal tries again
		pipe.ZRemRangeByScore(ctx, r.db.Keys.Watched, "-inf", strconv.FormatInt(now.UnixMilli(), 10))
		pipe.ZAdd(ctx, r.db.Keys.Watched, members...)
		pipe.PExpire(ctx, r.db.Keys.Watched, watchFor)
		return nil
	})
	return true
}

func (r *Receiver) deliver(payload string) {
	var messages []message
	if json.Unmarshal([]byte(payload), &messages) != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range messages {
		if r.listeners[m.ID] == nil {
			continue
		}
		data, _ := run.Encode(m.Delta) // strings and numbers always encode
		heard := &run.EncodedDelta{Delta: m.Delta, JSON: data}
		for listener := range r.listeners[m.ID] {
			select {
			case listener <- heard:
			default:
			}
		}
	}
}

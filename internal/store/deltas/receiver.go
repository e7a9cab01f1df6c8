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
	// watchTTL is how long a node's entry in the set of watched runs is valid.
	watchTTL = 15 * time.Second
	// listenerBuffer is how far a viewer may fall behind before it loses tokens.
	listenerBuffer = 128
)

// A Receiver delivers tokens to the viewers on one API node. The goroutine in Run owns the
// subscription, and any goroutine may call Listen.
type Receiver struct {
	db    *store.DB
	added chan struct{}

	mu        sync.Mutex
	listeners map[run.ID]listenerSet
}

// A listenerSet is the listeners to one run.
type listenerSet map[chan *run.EncodedDelta]bool

// NewReceiver returns a receiver, which receives nothing until it is run.
func NewReceiver(db *store.DB) *Receiver {
	return &Receiver{db: db, added: make(chan struct{}, 1), listeners: map[run.ID]listenerSet{}}
}

// Listen delivers a run's tokens until stop is called. Listeners share them, and
// must not change them. The caller has checked the tenant.
func (r *Receiver) Listen(id run.ID) (tokens <-chan *run.EncodedDelta, stop func()) {
	listener := make(chan *run.EncodedDelta, listenerBuffer)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.listeners[id] == nil {
		r.listeners[id] = listenerSet{}
		run.Wake(r.added)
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
	renew := time.Tick(watchTTL / 3)
	// Workers are told only after Redis confirms the subscription, or the first tokens would be
	// lost.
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
		case <-renew:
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
		members = append(members, redis.Z{Score: float64(now.Add(watchTTL).UnixMilli()), Member: string(id)})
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
		pipe.PExpire(ctx, r.db.Keys.Watched, watchTTL)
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
		delta := &run.EncodedDelta{Delta: m.Delta, JSON: data}
		for listener := range r.listeners[m.ID] {
			select {
			case listener <- delta:
			default:
			}
		}
	}
}

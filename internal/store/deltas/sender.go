// Package deltas carries what models are writing from workers to API nodes. It
// uses pub/sub, so words may be lost; and only for runs that somebody watches,
// so they cost Redis next to nothing otherwise.
package deltas

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"delibera/internal/queue/run"
	"delibera/internal/store"
)

const (
	flushEvery = 50 * time.Millisecond
	// askEvery is how long the answer to "who is watching" is trusted.
	askEvery = 400 * time.Millisecond
	// keepFor is how long unwatched words wait for a viewer after their last.
	keepFor = 10 * time.Second
)

// A message is one speaker's new words, as published.
type message struct {
	ID run.ID `json:"id"`
	run.Delta
}

type speaker struct {
	id   run.ID
	name string
}

type draft struct {
	round, attempt int
	text           []byte
	grown          time.Time
}

// A Sender gathers one worker's words and publishes them together.
type Sender struct {
	db   *store.DB
	wake chan struct{}

	mu     sync.Mutex
	unsent map[speaker]*draft
}

// NewSender returns a sender, which does nothing until it is run.
func NewSender(db *store.DB) *Sender {
	return &Sender{db: db, wake: make(chan struct{}, 1), unsent: map[speaker]*draft{}}
}

// Send adds words. It never blocks.
func (s *Sender) Send(id run.ID, words run.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := speaker{id, words.Speaker}
	d := s.unsent[key]
	if d == nil || d.round != words.Round || d.attempt != words.Attempt {
		d = &draft{round: words.Round, attempt: words.Attempt}
		s.unsent[key] = d
	}
	d.text, d.grown = append(d.text, words.Text...), time.Now()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run publishes until ctx is done. With no words waiting it sends no command.
func (s *Sender) Run(ctx context.Context) {
	var (
		watched map[run.ID]bool
		asked   time.Time
	)
	for {
		ids := s.speaking()
		if len(ids) == 0 {
			select {
			case <-s.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		if time.Since(asked) >= askEvery {
			watched, asked = s.watched(ctx, ids), time.Now()
		}
		s.publish(ctx, s.take(watched))
		select {
		case <-time.After(flushEvery):
		case <-ctx.Done():
			return
		}
	}
}

// speaking lists the runs with unsent words, and forgets those gone stale.
func (s *Sender) speaking() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.unsent, func(_ speaker, d *draft) bool { return now.Sub(d.grown) > keepFor })
	ids := map[string]bool{}
	for key := range s.unsent {
		ids[string(key.id)] = true
	}
	return slices.Collect(maps.Keys(ids))
}

func (s *Sender) watched(ctx context.Context, ids []string) map[run.ID]bool {
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	watched := map[run.ID]bool{}
	// After an error there are no scores, and the words wait.
	for i, until := range s.db.Client.ZMScore(ctx, s.db.Keys.Watched, ids...).Val() {
		watched[run.ID(ids[i])] = int64(until) > time.Now().UnixMilli()
	}
	return watched
}

func (s *Sender) take(watched map[run.ID]bool) []message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var messages []message
	for key, d := range s.unsent {
		if watched[key.id] {
			messages = append(messages, message{key.id, run.Delta{Round: d.round, Speaker: key.name, Attempt: d.attempt, Text: string(d.text)}})
			delete(s.unsent, key)
		}
	}
	return messages
}

func (s *Sender) publish(ctx context.Context, messages []message) {
	if len(messages) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, store.RequestTimeout)
	defer cancel()
	payload, _ := run.Encode(messages)                          // strings and numbers always encode
	s.db.Client.Publish(ctx, s.db.Keys.Deltas, string(payload)) // best effort
}

// Package deltas carries tokens from workers to API nodes as models write them. It uses
// pub/sub, so tokens may be lost. Only runs that somebody watches are published, so the others
// cost Redis almost nothing. It imports only store and run.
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
	// pollEvery is how often a sender asks Redis which runs are watched.
	pollEvery = 400 * time.Millisecond
	// unsentTTL is how long after a speaker's last token its text is kept for a late viewer.
	unsentTTL = 10 * time.Second
)

// A message is one speaker's new tokens, as published.
type message struct {
	ID run.ID `json:"id"`
	run.Delta
}

type speaker struct {
	id   run.ID
	name string
}

type buffer struct {
	round, attempt int
	text           []byte
	updated        time.Time
}

// A Sender gathers one worker's tokens. Any goroutine may call Send, and the one in Run
// publishes them in batches.
type Sender struct {
	db   *store.DB
	wake chan struct{}

	mu     sync.Mutex
	unsent map[speaker]*buffer
}

// NewSender returns a sender, which does nothing until it is run.
func NewSender(db *store.DB) *Sender {
	return &Sender{db: db, wake: make(chan struct{}, 1), unsent: map[speaker]*buffer{}}
}

// Send buffers tokens. It never blocks.
func (s *Sender) Send(id run.ID, delta run.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := speaker{id, delta.Speaker}
	d := s.unsent[key]
	if d == nil || d.round != delta.Round || d.attempt != delta.Attempt {
		d = &buffer{round: delta.Round, attempt: delta.Attempt}
		s.unsent[key] = d
	}
	d.text, d.updated = append(d.text, delta.Text...), time.Now()
	run.Wake(s.wake)
}

// Run publishes until ctx is done. With no tokens waiting it sends no command.
func (s *Sender) Run(ctx context.Context) {
	var (
		watched map[run.ID]bool
		asked   time.Time
	)
	for {
		ids := s.unsentRuns()
		if len(ids) == 0 {
			select {
			case <-s.wake:
				continue
			case <-ctx.Done():
				return
			}
		}
		if time.Since(asked) >= pollEvery {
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

// unsentRuns lists the runs that have unsent tokens, after dropping text older than unsentTTL.
func (s *Sender) unsentRuns() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.unsent, func(_ speaker, d *buffer) bool { return now.Sub(d.updated) > unsentTTL })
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
	// After an error there are no scores, and the tokens wait.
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

package feed

import (
	"context"
	"errors"
	"io"
	"iter"

	"delibera/internal/queue/run"
)

// A Viewer is one reader's place in one run's events.
type Viewer[E any] struct {
	feed     *Feed[E]
	topic    *topic[E]
	position int
	unseen   int // events that All has read and not yet yielded
	// hasEnd says that the viewer resumed at the run's last entry, which the topic may not have
	// read yet.
	hasEnd bool
}

// Follow starts reading a tenant's run after the cursor. An empty cursor, or
// one that is not in the log, starts from the beginning. The caller closes the
// viewer.
func (f *Feed[E]) Follow(ctx context.Context, tenant run.Tenant, id run.ID, after run.Cursor) (*Viewer[E], error) {
	t, err := f.join(ctx, topicKey{tenant, id})
	if err != nil {
		return nil, err
	}
	v := &Viewer[E]{feed: f, topic: t}
	if err := v.seek(ctx, after); err != nil {
		v.Close()
		return nil, err
	}
	return v, nil
}

func (v *Viewer[E]) seek(ctx context.Context, after run.Cursor) error {
	now := v.topic.snapshot()
	if !now.loaded && now.err == nil {
		select {
		case <-now.changed:
			now = v.topic.snapshot()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if !now.loaded {
		return now.err
	}
	position, ok := after.Position()
	if !ok {
		return nil
	}
	if position >= len(now.cursors) {
		return v.seekAhead(ctx, after, position)
	}
	if now.cursors[position] == after {
		v.position = position + 1
	}
	return nil
}

// seekAhead looks a cursor up in the store, because the reader may come from a
// node that is ahead of this one.
func (v *Viewer[E]) seekAhead(ctx context.Context, after run.Cursor, position int) error {
	entries, err := v.feed.source.Tail(ctx, v.topic.key.id, 0, "")
	if err != nil || position >= len(entries) {
		return err
	}
	run.Wake(v.topic.dirty)
	if e := entries[position]; run.CursorAt(position, e) == after {
		v.position = position + 1
		_, v.hasEnd = e.Type.Ends()
	}
	return nil
}

// Read returns the events that the viewer has not seen, without waiting. If
// there are none, it returns a channel that is closed when there may be. After
// the event that ends the run, the error is [io.EOF].
func (v *Viewer[E]) Read() ([]E, <-chan struct{}, error) {
	now := v.topic.snapshot()
	switch {
	case v.position < len(now.events):
		events := now.events[v.position:]
		v.position = len(now.events)
		return events, nil, nil
	case now.finished:
		return nil, nil, io.EOF
	default:
		return nil, now.changed, now.err
	}
}

// All yields the events to the end of the run, waiting for each. An error, from
// ctx or the feed, is the last thing that it yields.
func (v *Viewer[E]) All(ctx context.Context) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		for {
			events, changed, err := v.Read()
			for i, event := range events {
				v.unseen = len(events) - 1 - i
				if !yield(event, nil) {
					return
				}
			}
			if err == nil && len(events) == 0 {
				select {
				case <-changed:
				case <-ctx.Done():
					err = ctx.Err()
				}
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(*new(E), err)
				}
				return
			}
		}
	}
}

// Level reports whether the event that [Viewer.All] has just yielded is the
// latest that the node knows, and not one being replayed.
func (v *Viewer[E]) Level() bool { return v.unseen == 0 && v.position >= v.topic.length() }

// Ended reports whether the viewer has already received the run's last event.
func (v *Viewer[E]) Ended() bool {
	now := v.topic.snapshot()
	return v.hasEnd || now.finished && v.position >= len(now.events)
}

// Run is the run that the viewer follows.
func (v *Viewer[E]) Run() run.ID { return v.topic.key.id }

// Kind is the kind of the run.
func (v *Viewer[E]) Kind() run.Kind { return v.topic.snapshot().kind }

// Close stops following.
func (v *Viewer[E]) Close() { v.feed.leave(v.topic) }

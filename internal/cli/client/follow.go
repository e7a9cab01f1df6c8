package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/tmaxmax/go-sse"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const maxEventBytes = 128 << 20 // This fits a round of the most seats with the longest replies.

// Follow yields a run's events from the first to the terminal one, or else ends with an error. It stays open at a
// gate, and resumes a stream that drops. No event comes twice, unless Redis lost writes and the stream started over.
func (c *Client) Follow(ctx context.Context, r api.Run, detail api.Detail) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		s := stream{client: c, path: runPath(r) + "/stream?detail=" + string(detail), yield: yield, lastRead: time.Now()}
		for {
			err := s.connect(ctx)
			if err == nil {
				return
			}
			again := c.temporary(err) && time.Since(s.lastRead) <= c.patience+c.silence && s.backoff.Wait(ctx)
			if ctx.Err() != nil {
				err = context.Cause(ctx)
			}
			if !again {
				yield(api.Event{}, err)
				return
			}
		}
	}
}

// A Message is one item of [Client.Follow], in a form that a channel can carry.
type Message struct {
	Event api.Event
	Err   error
}

// Relay sends events to a channel until they end or ctx does, for a caller that waits on other things too.
func Relay(ctx context.Context, events iter.Seq2[api.Event, error], to chan<- Message) {
	for event, err := range events {
		select {
		case to <- Message{event, err}:
		case <-ctx.Done():
			return
		}
	}
}

// A stream is one viewer's place in a run, across connections.
type stream struct {
	client   *Client
	path     string
	yield    func(api.Event, error) bool
	after    run.Cursor
	lastRead time.Time
	backoff  run.Backoff
}

// connect relays the events of one connection. It returns nil if no more are wanted.
func (s *stream) connect(ctx context.Context) error {
	c := s.client
	// The watchdog ends a connection that the network dropped silently, which would otherwise block for ever.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.silence, func() { cancel(fmt.Errorf("%w from %s for %s", ErrUnreachable, c.server, c.silence)) })
	defer watchdog.Stop()

	req := get(s.path)
	if s.after != "" {
		req.header = http.Header{"Last-Event-Id": {string(s.after)}}
	}
	resp, err := c.open(ctx, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		return fmt.Errorf("%s sent no event stream", c.server)
	}
	s.lastRead = time.Now()
	body := notifyingReader{resp.Body, func() { watchdog.Reset(c.silence); s.lastRead = time.Now() }}
	for message, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return c.unreachable(ctx, err)
		}
		s.backoff.Reset()
		// Deltas have no id, so one that opens a connection must not clear the cursor.
		if message.LastEventID != "" {
			s.after = run.Cursor(message.LastEventID)
		}
		event := api.Event{ID: s.after, Name: api.EventName(message.Type), Data: []byte(message.Data)}
		if !s.yield(event, nil) || event.Name.Terminal() {
			return nil
		}
	}
	return c.unreachable(ctx, errors.New("the stream was cut short"))
}

// A notifyingReader calls alive whenever bytes arrive, including those of a heartbeat.
type notifyingReader struct {
	io.Reader
	alive func()
}

func (w notifyingReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.alive()
	}
	return n, err
}

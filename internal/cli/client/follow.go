package client

import (
	"context"
	"encoding/json"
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

const maxEventBytes = 128 << 20 // a round of the most seats with the longest replies

// A Detail is how much of a debate a stream shows. Each includes the one before.
type Detail string

// The levels of detail.
const (
	Rounds Detail = "rounds"
	Turns  Detail = "turns"
	Tokens Detail = "tokens"
)

// Follow yields a debate's events from the first to the terminal one, or else
// ends with an error. It stays open at a gate, and resumes a stream that drops.
// No event comes twice, unless Redis lost writes and the stream had to start over.
func (c *Client) Follow(ctx context.Context, id run.ID, detail Detail) iter.Seq2[api.Event, error] {
	return c.follow(ctx, debatePath(id)+"/stream?detail="+string(detail))
}

// Data decodes an event as the type that its name stands for.
func Data[T any](event api.Event) (T, error) {
	var v T
	if err := json.Unmarshal(event.Data, &v); err != nil {
		return v, fmt.Errorf("read a %s event: %w", event.Name, err)
	}
	return v, nil
}

func (c *Client) follow(ctx context.Context, path string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		s := stream{client: c, path: path, yield: yield, heard: time.Now()}
		for {
			err := s.connect(ctx)
			if err == nil {
				return
			}
			again := c.passing(err) && time.Since(s.heard) <= c.patience+c.silence && s.backoff.Wait(ctx)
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

// A stream is one viewer's place in a run, across connections.
type stream struct {
	client  *Client
	path    string
	yield   func(api.Event, error) bool
	after   run.Cursor
	heard   time.Time
	backoff run.Backoff
}

// connect relays the events of one connection. It returns nil if no more are wanted.
func (s *stream) connect(ctx context.Context) error {
	c := s.client
	// A connection that a network dropped without a word would block for ever.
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
	s.heard = time.Now()
	body := watched{resp.Body, func() { watchdog.Reset(c.silence); s.heard = time.Now() }}
	for message, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return c.unreachable(ctx, err)
		}
		s.backoff.Reset()
		// Deltas have no id, and one may be the first that a connection brings.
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

// watched calls alive whenever bytes arrive, a heartbeat's included.
type watched struct {
	io.Reader
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.alive()
	}
	return n, err
}

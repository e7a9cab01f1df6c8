package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"delibera/internal/api"
	"delibera/internal/run"
)

const (
	maxEventBytes = 128 << 20 // a round of the most seats with the longest replies
	// patience is how long a stream may stay unreachable before Follow gives up.
	patience = time.Minute
)

// Follow yields a debate's turns, rounds and terminal event, each once. It
// resumes a stream that drops.
func (c *Client) Follow(ctx context.Context, id run.ID) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		var (
			after   run.Cursor
			backoff run.Backoff
		)
		for reached := time.Now(); ; {
			header := http.Header{}
			if after != "" {
				header.Set("Last-Event-ID", string(after))
			}
			resp, err := c.send(ctx, http.MethodGet, "/debates/"+string(id)+"/stream?detail=turns", nil, header)
			if err == nil {
				more := relay(resp, &after, yield)
				if _ = resp.Body.Close(); !more {
					return
				}
				reached = time.Now()
			}
			problem, refused := errors.AsType[*api.Problem](err)
			if refused && problem.Status < http.StatusInternalServerError || time.Since(reached) > patience {
				yield(api.Event{}, fmt.Errorf("follow debate %s: %w", id, err))
				return
			}
			if !backoff.Wait(ctx) {
				yield(api.Event{}, ctx.Err())
				return
			}
		}
	}
}

// relay yields one connection's events, and reports whether more are wanted.
func relay(resp *http.Response, after *run.Cursor, yield func(api.Event, error) bool) bool {
	for message, err := range sse.Read(resp.Body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			break
		}
		*after = run.Cursor(message.LastEventID)
		event := api.Event{ID: *after, Name: api.EventName(message.Type), Data: []byte(message.Data)}
		if !yield(event, nil) || event.Name.Terminal() {
			return false
		}
	}
	return true
}

package rest

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"delibera/internal/engine/council"
	"delibera/internal/queue/feed"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/service"
)

const (
	// heartbeat is well inside the minute after which proxies close a quiet stream.
	heartbeat = 15 * time.Second
	// writeTimeout disconnects a viewer who has stopped reading. It can resume.
	writeTimeout = 30 * time.Second
)

func (s *server) stream(c echo.Context, ref service.Ref) error {
	ctx := c.Request().Context()
	level, err := council.Match(cmp.Or(query(c, "detail"), string(api.DetailRounds)), api.DetailRounds, api.DetailTurns, api.DetailTokens)
	if err != nil {
		return api.Invalid{"detail": {err.Error()}}
	}
	viewer, err := s.service.Follow(ctx, ref, run.Cursor(c.Request().Header.Get("Last-Event-ID")))
	if err != nil {
		return err
	}
	defer viewer.Close()
	if viewer.Ended() {
		// 204 is the only status that stops a browser from reconnecting without an error.
		return c.NoContent(http.StatusNoContent)
	}

	var words <-chan *run.EncodedDelta
	if level == api.DetailTokens {
		var stop func()
		words, stop = s.service.FollowDeltas(viewer)
		defer stop()
	}
	relay(ctx, viewer, words, level, openStream(c.Response()))
	return nil
}

// relay sends events until the debate ends, the node stops or the viewer leaves.
func relay(ctx context.Context, viewer *feed.Viewer[api.Event], words <-chan *run.EncodedDelta, level api.Detail, out *eventStream) {
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	// Deltas do not go through the log, so one may arrive after its finished turn. spoke is used to drop those.
	spoke := map[council.Role]int{}
	for out.flush() {
		events, changed, err := viewer.Read()
		for _, event := range events {
			if event.Name != "" && (event.Name != api.EventTurn || level != api.DetailRounds) {
				out.send(event)
			}
			if words != nil {
				spoke[event.Seat.Role] = event.Seat.Round
			}
		}
		if errors.Is(err, run.ErrNotFound) {
			out.send(service.Vanished(viewer))
		}
		if err != nil {
			return
		}
		if len(events) > 0 {
			continue
		}
		select {
		case <-changed:
		case w := <-words:
			if w.Round > spoke[council.Role(w.Speaker)] {
				out.send(api.Event{Name: api.EventDelta, Data: w.JSON})
			}
		case <-beat.C:
			out.write([]byte(": still here\n\n"))
		case <-ctx.Done():
			return
		}
	}
}

// An eventStream writes server-sent events. After one error it writes no more.
type eventStream struct {
	response   *echo.Response
	controller *http.ResponseController
	head       []byte // head is a reused buffer for the lines before an event's data.
	err        error
}

func openStream(response *echo.Response) *eventStream {
	header := response.Header()
	header.Set(echo.HeaderContentType, "text/event-stream")
	header.Set(echo.HeaderCacheControl, "no-cache")
	header.Set("X-Accel-Buffering", "no")
	response.WriteHeader(http.StatusOK)
	return &eventStream{response: response, controller: http.NewResponseController(response.Writer)}
}

// send writes an event. Its data is compact JSON, so it is one line.
func (s *eventStream) send(event api.Event) {
	s.head = s.head[:0]
	if event.ID != "" {
		s.head = append(s.head, "id: "+event.ID+"\n"...)
	}
	s.head = append(s.head, "event: "+event.Name+"\ndata: "...)
	s.write(s.head, event.Data, []byte("\n\n"))
}

func (s *eventStream) write(pieces ...[]byte) {
	_ = s.controller.SetWriteDeadline(time.Now().Add(writeTimeout)) // Any failure also shows in the write.
	for _, piece := range pieces {
		if s.err == nil {
			_, s.err = s.response.Write(piece)
		}
	}
}

// flush reports whether the viewer is still there. It lifts the deadline, which
// over HTTP/2 would reset a stream that is merely quiet.
func (s *eventStream) flush() bool {
	if s.err == nil {
		s.err = s.controller.Flush()
	}
	if s.err == nil {
		_ = s.controller.SetWriteDeadline(time.Time{})
	}
	return s.err == nil
}

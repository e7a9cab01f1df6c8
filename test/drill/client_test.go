//go:build drill

package drill

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tmaxmax/go-sse"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A visit is what one client saw of its debate.
type visit struct {
	question string
	id       run.ID // empty unless a post was accepted
	events   []api.Event
	err      error // why the client gave up
}

// traffic counts the replies that the clients got.
type traffic struct {
	accepted, refused, unavailable, resumed, ended atomic.Int64
}

// A client posts one debate and watches it, sending each request to the next node. It shares no code
// with the product's client or the rigs', which could hide a server's fault by making up for it.
type client struct {
	visit
	http    *http.Client
	nodes   []*node
	next    int
	traffic *traffic
}

// run posts the debate and watches it. It occupies one of postSlots until its post is accepted.
func (c *client) run(ctx context.Context, postSlots chan struct{}) {
	defer c.traffic.ended.Add(1)
	postSlots <- struct{}{}
	c.err = c.repeat(ctx, c.post)
	<-postSlots
	if c.err == nil {
		c.err = c.repeat(ctx, c.watch)
	}
}

func (c *client) repeat(ctx context.Context, try func(context.Context) (done bool, err error)) error {
	for backoff := new(run.Backoff); ; {
		if done, err := try(ctx); done || err != nil {
			return err
		}
		if !backoff.Wait(ctx) {
			return context.Cause(ctx)
		}
	}
}

func (c *client) post(ctx context.Context) (done bool, err error) {
	body := fmt.Sprintf(`{"templateId":%q,"question":%q,"options":{"maxRounds":%d,"earlyStop":false}}`, template, c.question, rounds)
	status, reply := c.send(ctx, http.MethodPost, "/debates/async", body, http.Header{
		"Content-Type": {"application/json"}, "Idempotency-Key": {strings.ReplaceAll(c.question, " ", "-")},
	})
	defer reply.Close()
	switch status {
	case http.StatusAccepted:
		var debate api.Debate
		if json.NewDecoder(reply).Decode(&debate) == nil {
			c.id = debate.DebateID
			c.traffic.accepted.Add(1)
		}
	case http.StatusTooManyRequests:
		c.traffic.refused.Add(1)
	case http.StatusServiceUnavailable:
		c.traffic.unavailable.Add(1)
	default:
		return false, unexpected(status, reply)
	}
	_, _ = io.Copy(io.Discard, reply) // keeps the connection
	return c.id != "", nil
}

// watch reads one connection to its end. Only a 204 stops it, so whatever any
// node would send after the ending is seen too.
func (c *client) watch(ctx context.Context) (done bool, err error) {
	header, midway := http.Header{}, false
	if len(c.events) > 0 {
		last := c.events[len(c.events)-1]
		header.Set("Last-Event-ID", string(last.ID))
		midway = !last.Name.Terminal()
	}
	status, reply := c.send(ctx, http.MethodGet, "/debates/"+string(c.id)+"/stream", "", header)
	defer reply.Close()
	switch status {
	case http.StatusNoContent:
		return true, nil
	case http.StatusServiceUnavailable:
		c.traffic.unavailable.Add(1)
		return false, nil
	case http.StatusOK:
	default:
		return false, unexpected(status, reply)
	}
	if midway {
		c.traffic.resumed.Add(1)
	}
	for message, broken := range sse.Read(reply, nil) {
		if broken == nil && message.Type != "" {
			c.events = append(c.events, api.Event{ID: run.Cursor(message.LastEventID), Name: api.EventName(message.Type), Data: []byte(message.Data)})
		}
	}
	return false, nil
}

// send gives 503 for a node that does not answer, as a load balancer would.
func (c *client) send(ctx context.Context, method, path, body string, header http.Header) (int, io.ReadCloser) {
	c.next++
	base := c.nodes[c.next%len(c.nodes)].url.Load()
	if base == nil {
		return http.StatusServiceUnavailable, http.NoBody
	}
	req, err := http.NewRequestWithContext(ctx, method, *base+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return 0, io.NopCloser(strings.NewReader(err.Error()))
	}
	req.Header = header
	resp, err := c.http.Do(req)
	if err != nil {
		return http.StatusServiceUnavailable, http.NoBody
	}
	return resp.StatusCode, resp.Body
}

func unexpected(status int, reply io.Reader) error {
	text, _ := io.ReadAll(reply) // as much as arrived
	return fmt.Errorf("status %d: %s", status, text)
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

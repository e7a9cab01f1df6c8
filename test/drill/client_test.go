//go:build drill

package drill

import (
	"bytes"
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
	tenant   run.Tenant
	priority run.Priority
	gated    bool   // it stops for an approval
	id       run.ID // empty unless a post was accepted
	during   span
	// events are those since the stream last started from the beginning, and replaced those before.
	events, replaced []api.Event
	err              error // why the client gave up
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

func (f *fleet) client(tenant run.Tenant) *client {
	return &client{visit: visit{tenant: tenant}, http: f.http, nodes: f.apis, traffic: &f.seen}
}

// newDebate returns the client of the debate with that number. Half of all debates are the first tenant's.
func (f *fleet) newDebate(number int) *client {
	c := f.client(tenants[max(0, number%4-1)])
	c.question, c.next = fmt.Sprintf("debate %d", number), number
	return c
}

// run posts the debate and watches it. It occupies one of postSlots until its post is accepted.
func (c *client) run(ctx context.Context, postSlots chan struct{}) {
	defer c.traffic.ended.Add(1)
	postSlots <- struct{}{}
	c.during.from = time.Now()
	c.err = c.repeat(ctx, c.post)
	<-postSlots
	if c.err == nil {
		c.err = c.repeat(ctx, c.watch)
	}
	c.during.to = time.Now()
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
	priority, approval := "", "Never"
	if c.priority != "" {
		priority = fmt.Sprintf(`"priority":%q,`, c.priority)
	}
	if c.gated {
		approval = "Always"
	}
	body := fmt.Sprintf(`{"templateId":%q,"question":%q,%s"options":{"maxRounds":%d,"earlyStop":false,"approval":%q}}`,
		template, c.question, priority, rounds, approval)
	status, reply := c.send(ctx, http.MethodPost, "/debates/async", body, http.Header{"Idempotency-Key": {strings.ReplaceAll(c.question, " ", "-")}})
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
	first, node := true, c.node()
	for message, broken := range sse.Read(reply, nil) {
		if broken == nil && message.Type != "" {
			c.record(api.Event{ID: run.Cursor(message.LastEventID), Name: api.EventName(message.Type), Data: []byte(message.Data)}, first)
			if first {
				node.midway.Add(1)
				defer node.midway.Add(-1)
			}
			first = false
		}
		if broken == nil && api.EventName(message.Type) == api.EventApproval {
			if err := c.approve(ctx, message.Data); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

// record keeps an event. A connection that opens with the first round is a stream that started again.
func (c *client) record(event api.Event, opens bool) {
	var round struct{ RoundNumber int }
	if opens && event.Name == api.EventRound && json.Unmarshal(event.Data, &round) == nil && round.RoundNumber == 1 {
		c.replaced, c.events = append(c.replaced, c.events...), nil
	}
	c.events = append(c.events, event)
}

// approve answers the gate that an event announces, unless the debate has been cancelled.
func (c *client) approve(ctx context.Context, event string) error {
	var gate struct{ RequestID string }
	if err := json.Unmarshal([]byte(event), &gate); err != nil {
		return err
	}
	body := fmt.Sprintf(`{"decision":"APPROVE","requestId":%q}`, gate.RequestID)
	status, err := c.ask(ctx, http.MethodPost, "/debates/"+string(c.id)+"/approve", body, nil)
	if status == http.StatusNotFound {
		return nil // any other debate stays parked, and is counted as lost
	}
	return err
}

// ask repeats a request until a node answers it, and decodes a reply of 200 into a result that is not nil.
func (c *client) ask(ctx context.Context, method, path, body string, result any) (status int, err error) {
	err = c.repeat(ctx, func(ctx context.Context) (done bool, err error) {
		var reply io.ReadCloser
		status, reply = c.send(ctx, method, path, body, http.Header{})
		defer reply.Close()
		text, broken := io.ReadAll(reply)
		switch {
		case status == http.StatusServiceUnavailable, broken != nil:
			return false, nil
		case status >= http.StatusBadRequest:
			return true, unexpected(status, bytes.NewReader(text))
		case result != nil:
			return true, json.Unmarshal(text, result)
		default:
			return true, nil
		}
	})
	return status, err
}

// node is the one that was sent the last request.
func (c *client) node() *node { return c.nodes[c.next%len(c.nodes)] }

// send gives 503 for a node that does not answer, as a load balancer would.
func (c *client) send(ctx context.Context, method, path, body string, header http.Header) (int, io.ReadCloser) {
	c.next++
	base := c.node().url.Load()
	if base == nil {
		return http.StatusServiceUnavailable, http.NoBody
	}
	req, err := http.NewRequestWithContext(ctx, method, *base+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return 0, io.NopCloser(strings.NewReader(err.Error()))
	}
	req.Header = header
	header.Set("Authorization", "Bearer "+string(c.tenant))
	header.Set("Content-Type", "application/json")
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

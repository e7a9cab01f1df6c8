package live

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apiclient"
)

// Review is the body of a request to the code-review council, of five seats,
// about a diff of at least inputBytes. The debate goes through every round.
func Review(question string, inputBytes, rounds int, options api.Options) string {
	var lines strings.Builder
	n := 0
	for ; lines.Len() < inputBytes; n++ {
		fmt.Fprintf(&lines, "+\ttotals[%d] = add(totals[%d], prices[\"item-%d\"]) // in cents\n", n+1, n, n)
	}
	diff := fmt.Sprintf("--- /dev/null\n+++ b/totals.go\n@@ -0,0 +1,%d @@\n%s", n, &lines)
	input, _ := json.Marshal(map[string]string{"diff": diff}) // strings always encode
	options.MaxRounds, options.EarlyStop = &rounds, new(false)
	body, _ := json.Marshal(api.CreateDebate{
		TemplateID: "code-review", DebateInput: api.DebateInput{Question: question, InputData: input}, Options: options,
	})
	return string(body)
}

// A Client is the rigs' client as a load needs it: it turns a refusal into an
// error, and repeats a request after a 503 where that is safe.
type Client struct {
	api     apiclient.Client
	keyed   bool // whether requests carry an Idempotency-Key
	repeats *atomic.Int64
}

// With returns a client that also sends a header.
func (c Client) With(name, value string) Client {
	return Client{c.api.With(name, value), c.keyed || name == "Idempotency-Key", c.repeats}
}

// Repeats is the number of requests that were sent again after a 503.
func (c Client) Repeats() int64 { return c.repeats.Load() }

// StreamURL is where a debate's events are.
func (c Client) StreamURL(id run.ID) string {
	return c.api.URL + "/api/v1/debates/" + string(id) + "/stream"
}

// Create queues a debate.
func (c Client) Create(ctx context.Context, body string) (run.ID, error) {
	reply, err := c.Call(ctx, http.MethodPost, "/debates/async", body)
	if err != nil {
		return "", err
	}
	var created struct{ DebateID run.ID }
	err = json.Unmarshal(reply, &created)
	return created.DebateID, err
}

// Call returns the body of a successful reply.
func (c Client) Call(ctx context.Context, method, path, body string) ([]byte, error) {
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// Await follows a debate to the wanted event. Any other ending is an error. The
// detail is rounds, turns or tokens.
func (c Client) Await(ctx context.Context, id run.ID, detail string, want api.EventName) error {
	stream, err := c.open(ctx, http.MethodGet, c.StreamURL(id)+"?detail="+detail, "")
	if err != nil {
		return err
	}
	defer stream.Close()
	var last api.EventName
	for event, err := range apiclient.Events(stream) {
		if err != nil || event.Name == want {
			return err
		}
		last = event.Name
	}
	return fmt.Errorf("the stream of %s ended after %q, with no %s", id, last, want)
}

func (c Client) open(ctx context.Context, method, path, body string) (io.ReadCloser, error) {
	const tries = 20
	safe := method == http.MethodGet || c.keyed
	for try := 1; ; try++ {
		resp, err := c.api.Open(ctx, method, path, body)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode < http.StatusMultipleChoices {
			return resp.Body, nil
		}
		problem, _ := io.ReadAll(resp.Body) // the status says enough without it
		_ = resp.Body.Close()
		if resp.StatusCode != http.StatusServiceUnavailable || !safe || try == tries {
			return nil, fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, problem)
		}
		c.repeats.Add(1)
	}
}

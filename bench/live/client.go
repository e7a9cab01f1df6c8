package live

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"strings"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// Review is the body of a request to the code-review council, of five seats,
// about a diff of at least inputBytes. The debate goes through every round.
func Review(question string, inputBytes, rounds int, options api.Options) []byte {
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
	return body
}

// Create queues a debate.
func (s *Site) Create(ctx context.Context, body []byte, header http.Header) (run.ID, error) {
	reply, err := s.Call(ctx, http.MethodPost, "/debates/async", body, header)
	if err != nil {
		return "", err
	}
	var created struct{ DebateID run.ID }
	err = json.Unmarshal(reply, &created)
	return created.DebateID, err
}

// Call returns the body of a successful reply. The path is below /api/v1.
func (s *Site) Call(ctx context.Context, method, path string, body []byte, header http.Header) ([]byte, error) {
	reply, err := s.open(ctx, method, path, body, header)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// StreamURL is where a debate's events are.
func (s *Site) StreamURL(id run.ID) string { return s.url + "/api/v1" + streamPath(id) }

func streamPath(id run.ID) string { return "/debates/" + string(id) + "/stream" }

// Events yields the name of each of a debate's events, up to its terminal one.
// The detail is rounds, turns or tokens.
func (s *Site) Events(ctx context.Context, id run.ID, detail string) iter.Seq2[api.EventName, error] {
	return func(yield func(api.EventName, error) bool) {
		stream, err := s.open(ctx, http.MethodGet, streamPath(id)+"?detail="+detail, nil, nil)
		if err != nil {
			yield("", err)
			return
		}
		defer stream.Close()
		var name api.EventName
		lines := bufio.NewScanner(stream)
		for lines.Scan() {
			if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte("event: ")); ok {
				name = api.EventName(rest)
			} else if bytes.HasPrefix(lines.Bytes(), []byte("data: ")) && !yield(name, nil) {
				return
			}
		}
		if !name.Terminal() {
			yield("", fmt.Errorf("the stream of %s ended after %q: %w", id, name, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)))
		}
	}
}

// Await follows a debate to the wanted event. Any other ending is an error.
func (s *Site) Await(ctx context.Context, id run.ID, detail string, want api.EventName) error {
	var last api.EventName
	for name, err := range s.Events(ctx, id, detail) {
		if err != nil || name == want {
			return err
		}
		last = name
	}
	return fmt.Errorf("debate %s ended with %s, and no %s", id, last, want)
}

var errUnavailable = errors.New("unavailable")

// open repeats a request after a 503, as the API asks, where that is safe.
func (s *Site) open(ctx context.Context, method, path string, body []byte, header http.Header) (io.ReadCloser, error) {
	const tries = 20
	safe := method == http.MethodGet || header.Get("Idempotency-Key") != ""
	for try := 1; ; try++ {
		reply, err := s.send(ctx, method, path, body, header)
		if !errors.Is(err, errUnavailable) || !safe || try == tries {
			return reply, err
		}
		s.repeats.Add(1)
	}
}

// Repeats is the number of requests that were sent again after a 503.
func (s *Site) Repeats() int64 { return s.repeats.Load() }

func (s *Site) send(ctx context.Context, method, path string, body []byte, header http.Header) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, s.url+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	resp, err := s.http.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer resp.Body.Close()
		problem, _ := io.ReadAll(resp.Body) // the status says enough without it
		err := fmt.Errorf("%s %s: %s: %s", method, path, resp.Status, problem)
		if resp.StatusCode == http.StatusServiceUnavailable {
			err = fmt.Errorf("%w: %w", errUnavailable, err)
		}
		return nil, err
	}
	return resp.Body, nil
}

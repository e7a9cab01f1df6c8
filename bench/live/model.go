package live

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A Model is an OpenAI-style server that takes a fixed time over every call.
// Unlike the tests' server it parses and keeps nothing, because it shares its
// cores with what is being measured.
type Model struct {
	server *httptest.Server
	script Script
	pieces [][]byte

	calls, connections atomic.Int64
}

// A Script says how every call is answered.
type Script struct {
	Wait        time.Duration
	AnswerBytes int
	// Pieces is how many parts the answer comes in, spread evenly over the wait.
	Pieces int
	// WaitFor, if set, keeps each call until it has received a value.
	WaitFor <-chan struct{}
}

// StartModel serves an answer that is valid for any step of a code review.
func StartModel(script Script) *Model {
	m := &Model{script: script, pieces: stream(answer(script.AnswerBytes), script.Pieces)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.chat)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"data":[]}`)
	})
	m.server = httptest.NewUnstartedServer(mux)
	m.server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			m.connections.Add(1)
		}
	}
	m.server.Start()
	return m
}

// Calls is the number of chat requests so far.
func (m *Model) Calls() int64 { return m.calls.Load() }

// Connections is the number of connections accepted so far.
func (m *Model) Connections() int64 { return m.connections.Load() }

// Close cuts the calls in flight.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

func (m *Model) chat(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	m.calls.Add(1)
	_, _ = io.Copy(io.Discard, r.Body) // a client that left shows in the context
	if m.script.WaitFor != nil {
		select {
		case <-m.script.WaitFor:
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	timer := time.NewTimer(m.script.Wait)
	defer timer.Stop()
	for i, piece := range m.pieces {
		if i > 0 {
			_ = http.NewResponseController(w).Flush()
		}
		timer.Reset(m.script.Wait*time.Duration(i+1)/time.Duration(len(m.pieces)) - time.Since(start))
		select {
		case <-timer.C:
			_, _ = w.Write(piece)
		case <-r.Context().Done():
			return
		}
	}
}

func answer(size int) []byte {
	const form = `{"argument":%q,"findings":[],"reason":"It is sound.","vote":"Merge","ranking":["Merge"],"rationale":"All agree."}`
	const sentence = "The change keeps the old behaviour, and its test covers the new branch. "
	return fmt.Appendf(nil, form, strings.Repeat(sentence, size/len(sentence)+1)[:size-len(form)])
}

// stream frames an answer as OpenAI does, with the fields that a client skips.
func stream(answer []byte, pieces int) [][]byte {
	const (
		head = `data: {"id":"chatcmpl-0123456789abcdefghijklmnopqrs","object":"chat.completion.chunk","created":1750000000,` +
			`"model":"bench","service_tier":"default","system_fingerprint":"fp_0123456789",`
		choice = head + `"choices":[{"index":0,"delta":%s,"logprobs":null,"finish_reason":%s}],"usage":null}` + "\n\n"
		usage  = head + `"choices":[],"usage":{"prompt_tokens":5000,"completion_tokens":500,"total_tokens":5500}}` + "\n\n"
	)
	var frames [][]byte
	for piece := range slices.Chunk(answer, (len(answer)+pieces-1)/pieces) {
		delta, _ := json.Marshal(map[string]string{"content": string(piece)}) // strings always encode
		frames = append(frames, fmt.Appendf(nil, choice, delta, "null"))
	}
	last := &frames[len(frames)-1]
	*last = append(fmt.Appendf(*last, choice, "{}", `"stop"`), usage+"data: [DONE]\n\n"...)
	return frames
}

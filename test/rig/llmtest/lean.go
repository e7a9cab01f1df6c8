package llmtest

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
	"testing"
	"time"
)

// A LeanServer is an OpenAI-style server that takes a fixed time over every call.
// Unlike [Server] it parses and keeps nothing, because it is for benchmarks and
// shares its cores with what they measure.
type LeanServer struct {
	URL    string
	Script LeanScript

	pieces [][]byte

	calls, connections atomic.Int64
}

// A LeanScript says how every call is answered.
type LeanScript struct {
	Wait        time.Duration
	AnswerBytes int
	// Quote, if set, gives every answer a finding that quotes it.
	Quote string
	// Pieces is how many parts the answer comes in, spread evenly over the wait.
	Pieces int
	// WaitFor, if set, keeps each call open until it has received a value.
	WaitFor <-chan struct{}
}

// NewLeanServer starts a server that stops with the test. Its answer is valid
// for any step of a code review.
func NewLeanServer(t testing.TB, script LeanScript) *LeanServer {
	s := &LeanServer{Script: script, pieces: leanFrames(leanAnswer(script.AnswerBytes, script.Quote), script.Pieces)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.chat)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"data":[]}`)
	})
	server := httptest.NewUnstartedServer(mux)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	server.Start()
	s.URL = server.URL
	t.Cleanup(func() { closeNow(server) })
	return s
}

// Calls is the number of chat requests so far.
func (s *LeanServer) Calls() int64 { return s.calls.Load() }

// Connections is the number of connections accepted so far.
func (s *LeanServer) Connections() int64 { return s.connections.Load() }

func (s *LeanServer) chat(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	s.calls.Add(1)
	_, _ = io.Copy(io.Discard, r.Body) // a client that left shows in the context
	if s.Script.WaitFor != nil && !wait(r.Context(), s.Script.WaitFor) {
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	timer := time.NewTimer(s.Script.Wait)
	defer timer.Stop()
	for i, piece := range s.pieces {
		if i > 0 {
			_ = http.NewResponseController(w).Flush()
		}
		timer.Reset(s.Script.Wait*time.Duration(i+1)/time.Duration(len(s.pieces)) - time.Since(start))
		if !wait(r.Context(), timer.C) {
			return
		}
		_, _ = w.Write(piece)
	}
}

func leanAnswer(size int, quote string) []byte {
	const form = `{"argument":%q,"findings":[%s],"summary":"It adds.","reason":"It is sound.","vote":"Merge","ranking":["Merge"],"rationale":"All agree."}`
	const sentence = "The change keeps the old behaviour, and its test covers the new branch. "
	var finding string
	if quote != "" {
		finding = fmt.Sprintf(`{"severity":"Minor","description":"It may overflow.","quote":%q}`, quote)
	}
	return fmt.Appendf(nil, form, strings.Repeat(sentence, size/len(sentence)+1)[:size-len(form)], finding)
}

// leanFrames frames an answer as OpenAI does, with the fields that a client skips.
func leanFrames(answer []byte, pieces int) [][]byte {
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

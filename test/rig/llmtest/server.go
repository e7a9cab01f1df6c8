package llmtest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// A Server is a scripted model server. Ollama and Anthropic clients take URL
// as it is, as does Azure's; OpenAI clients take URL + "/v1".
type Server struct {
	URL string

	t       testing.TB
	addr    string
	respond func(Call) Response

	mu         sync.Mutex
	running    *httptest.Server // nil while down
	models     []string
	thinks     bool
	calls      []Call
	open, peak int
	embedCalls []EmbedCall
	onEmbed    func(EmbedCall) Response
}

// NewServer starts a server that stops with the test. It calls respond once
// for each chat request, from many goroutines at a time.
func NewServer(t testing.TB, respond func(Call) Response) *Server {
	t.Helper()
	s := &Server{t: t, respond: respond}
	s.running = httptest.NewServer(s.routes())
	s.URL, s.addr = s.running.URL, s.running.Listener.Addr().String()
	t.Cleanup(s.Down)
	return s
}

// Calls returns the chat requests so far, in the order they arrived.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Open is the number of calls in flight.
func (s *Server) Open() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open
}

// Peak is the most calls that were ever in flight together.
func (s *Server) Peak() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peak
}

// Offer limits the server to the named models; others get a 404. Until it is
// called, the server has every model and lists none.
func (s *Server) Offer(models ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = models
}

// RequireThinking makes the server refuse a tool turn that comes without its thinking, in the protocols
// whose services do. Thinking that was altered is always refused.
func (s *Server) RequireThinking() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.thinks = true
}

func (s *Server) requiresThinking() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.thinks
}

// Down cuts every connection and closes the port.
func (s *Server) Down() {
	s.mu.Lock()
	running := s.running
	s.running = nil
	s.mu.Unlock()
	if running != nil {
		closeNow(running)
	}
}

// closeNow cuts the calls in flight, for which Close alone would wait.
func closeNow(server *httptest.Server) {
	_ = server.Config.Close()
	server.Close()
}

// Up reopens the port that [Server.Down] closed.
func (s *Server) Up() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != nil {
		return
	}
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", s.addr)
	if err != nil {
		s.t.Errorf("reopen %s: %v", s.URL, err)
		return
	}
	s.running = &httptest.Server{
		Listener: listener,
		Config:   &http.Server{Handler: s.routes(), ReadHeaderTimeout: time.Minute},
	}
	s.running.Start()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /api/chat", s.chat(ollamaDialect{}))
	mux.Handle("POST /v1/messages", s.chat(anthropicDialect{}))
	mux.Handle("POST /v1/responses", s.chat(responsesDialect{}))
	mux.Handle("POST /openai/v1/responses", s.chat(responsesDialect{}))
	mux.Handle("POST /v1/chat/completions", s.chat(openAIDialect{}))
	mux.Handle("POST /openai/v1/chat/completions", s.chat(openAIDialect{}))
	mux.Handle("POST /openai/deployments/{deployment}/chat/completions", s.chat(openAIDialect{}))
	mux.Handle("POST /api/embed", s.embed(ollamaDialect{}, ollamaVectors))
	mux.Handle("POST /v1/embeddings", s.embed(openAIDialect{}, openAIVectors))
	mux.Handle("POST /openai/v1/embeddings", s.embed(openAIDialect{}, openAIVectors))
	mux.Handle("POST /openai/deployments/{deployment}/embeddings", s.embed(openAIDialect{}, openAIVectors))
	mux.HandleFunc("POST /api/show", s.showModel)
	mux.HandleFunc("GET /v1/models/{model}", s.getModel)
	mux.HandleFunc("GET /v1/models", s.listModels)
	mux.HandleFunc("GET /openai/v1/models", s.listModels)
	mux.HandleFunc("GET /openai/models", s.listModels)
	return mux
}

func (s *Server) chat(d dialect) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		call, err := readCall(d, r)
		if err == nil && call.lacksThinking && call.Effort != "none" && s.requiresThinking() {
			err = d.lackOfThinking()
		}
		if err != nil {
			writeJSON(w, http.StatusBadRequest, d.failure(http.StatusBadRequest, err.Error()))
			return
		}
		s.begin(call)
		defer s.end()
		if !s.has(call.Model) {
			notFound(w, d, call.Model)
			return
		}
		answer(r.Context(), w, d, s.respond(call).withDefaults(call))
	}
}

func readCall(d dialect, r *http.Request) (Call, error) {
	// net/http notices a client leaving only once the body has been read.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Call{}, err
	}
	call, err := d.parse(body)
	call.URI, call.Header, call.Body = r.RequestURI, r.Header.Clone(), body
	if deployment := r.PathValue("deployment"); deployment != "" {
		call.Model = deployment
	}
	return call, err
}

func (s *Server) begin(call Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	s.open++
	s.peak = max(s.peak, s.open)
}

func (s *Server) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open--
}

func answer(ctx context.Context, w http.ResponseWriter, d dialect, resp Response) {
	if resp.WaitFor != nil && !wait(ctx, resp.WaitFor) || !wait(ctx, time.After(resp.Delay)) {
		return
	}
	maps.Copy(w.Header(), resp.Header)
	if resp.Raw != "" {
		w.WriteHeader(cmp.Or(resp.Status, http.StatusOK))
		_, _ = io.WriteString(w, resp.Raw) // a client may leave at any time
		return
	}
	if resp.Status != 0 {
		writeJSON(w, resp.Status, d.failure(resp.Status, resp.Error))
		return
	}
	w.Header().Set("Content-Type", d.contentType())
	stream := frames(d, resp)
	for i, frame := range stream {
		if resp.Pause != nil && i == len(stream)/2 && !wait(ctx, resp.Pause) {
			return
		}
		if i > 0 && !wait(ctx, time.After(deltaGap)) {
			return
		}
		if _, err := io.WriteString(w, frame); err != nil {
			return
		}
		_ = http.NewResponseController(w).Flush() // the next write reports a failure
	}
}

// wait reports whether the signal came before the client left.
func wait[T any](ctx context.Context, signal <-chan T) bool {
	select {
	case <-signal:
		return true
	case <-ctx.Done():
		return false
	}
}

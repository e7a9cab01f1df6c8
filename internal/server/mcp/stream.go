package mcp

import (
	"net/http"
	"sync"
	"time"
)

// writeTimeout disconnects a client that has stopped reading.
const writeTimeout = 30 * time.Second

// A stream is a response that the SDK and a tool's heartbeat both write to. Each
// write is one whole event, and is sent at once.
type stream struct {
	http.ResponseWriter
	mu sync.Mutex
}

func newStream(w http.ResponseWriter) *stream {
	w.Header().Set("X-Accel-Buffering", "no")
	return &stream{ResponseWriter: w}
}

// Write clears its deadline afterwards, because over HTTP/2 a deadline would reset a stream that is merely quiet.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	controller := http.NewResponseController(s.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout)) // Any failure also shows in the write.
	n, err := s.ResponseWriter.Write(p)
	if err == nil {
		err = controller.Flush()
	}
	if err == nil {
		_ = controller.SetWriteDeadline(time.Time{})
	}
	return n, err
}

// Flush has nothing left to do. It tells the SDK that the response can stream.
func (*stream) Flush() {}

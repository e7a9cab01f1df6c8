package grpc

import (
	"net/http"
	"time"

	"connectrpc.com/connect"

	"delibera/internal/server/api"
	rpc "delibera/proto/delibera/v1/deliberav1connect"
)

// writeTimeout disconnects a client that has stopped reading. It can resume.
const writeTimeout = 30 * time.Second

func readLimit(procedure string) int {
	if procedure == rpc.CorpusServiceIndexDocumentProcedure {
		return api.MaxUploadBytes
	}
	return api.MaxBodyBytes
}

func limitReads(spec connect.Spec) []connect.HandlerOption {
	return []connect.HandlerOption{connect.WithReadMaxBytes(readLimit(spec.Procedure))}
}

// limitWrites gives a client a fixed time to take each message.
func limitWrites(next http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(timedWriter{w, http.NewResponseController(w), timeout}, r)
	})
}

// A timedWriter sets a deadline for each write. It ignores the controller's errors, which also show in the next write.
type timedWriter struct {
	http.ResponseWriter
	controller *http.ResponseController
	timeout    time.Duration
}

func (w timedWriter) Write(p []byte) (int, error) {
	_ = w.controller.SetWriteDeadline(time.Now().Add(w.timeout))
	return w.ResponseWriter.Write(p)
}

// Unwrap lets a read deadline be set through the writer.
func (w timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush ends a message. It lifts the deadline, which over HTTP/2 would reset a
// stream that is merely quiet.
func (w timedWriter) Flush() {
	_ = w.controller.Flush()
	_ = w.controller.SetWriteDeadline(time.Time{})
}

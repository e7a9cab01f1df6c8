package grpc

import (
	"compress/gzip"
	"context"
	"encoding/binary"
	"io"
	"net/http"

	"connectrpc.com/connect"

	"delibera/internal/server/inflight"
)

// framingBytes is room for what a protocol adds to a message.
const framingBytes = 1 << 10

// admit reads a call's body within the node's budget before Connect decodes it.
func (s *server) admit(next http.Handler) http.Handler {
	refusals := connect.NewErrorWriter()
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		ctx, err := s.identify(req.Context(), req.Header)
		if err != nil {
			_ = refusals.Write(w, req, s.explain(ctx, err)) // A client that has gone needs no answer.
			return
		}
		ctx, share := s.opts.Budget.Open(ctx, tenantOf(ctx))
		defer share.Release()
		req = req.WithContext(ctx)
		if err := receive(ctx, share, w, req); err != nil {
			_ = refusals.Write(w, req, s.explain(ctx, err))
			return
		}
		next.ServeHTTP(w, req)
	})
}

// receive replaces a request's body with a copy in memory. A compressed one counts for its inflated size.
func receive(ctx context.Context, share *inflight.Share, w http.ResponseWriter, req *http.Request) error {
	limit := int64(readLimit(req.URL.Path)) + framingBytes
	wholeGzip := req.Header.Get("Content-Encoding") == "gzip"
	framedGzip := req.Header.Get("Grpc-Encoding") == "gzip" || req.Header.Get("Connect-Content-Encoding") == "gzip"
	if wholeGzip || framedGzip {
		req.ContentLength = -1
	}
	body, err := share.Receive(w, req, limit)
	if err != nil {
		return err
	}
	size := body.Len()
	if wholeGzip {
		size = max(size, inflatedSize(body.Reader(), limit))
	}
	if framedGzip {
		size = max(size, inflatedFrames(body.Reader(), limit))
	}
	req.Body = io.NopCloser(body.Reader())
	return share.Reserve(ctx, size)
}

// inflatedFrames adds up the compressed messages that Connect would read: the call's own, and a second
// that it decodes before it refuses the call.
func inflatedFrames(body io.Reader, limit int64) (size int64) {
	for range 2 {
		var head struct {
			Flags  byte
			Length uint32
		}
		if binary.Read(body, binary.BigEndian, &head) != nil {
			break
		}
		message := io.LimitReader(body, int64(head.Length))
		size += inflatedSize(message, limit)
		_, _ = io.Copy(io.Discard, message) // It is in memory.
	}
	return size
}

// inflatedSize counts up to the limit, or to the first error, which is left for Connect to report.
func inflatedSize(compressed io.Reader, limit int64) int64 {
	inflated, err := gzip.NewReader(compressed)
	if err != nil {
		return 0
	}
	size, _ := io.CopyN(io.Discard, inflated, limit)
	return size
}

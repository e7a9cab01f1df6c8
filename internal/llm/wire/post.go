package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// Post sends a payload as JSON, and returns a successful response. The encoded payload is freed once it
// is sent, and built again for a retry. Kept for as long as the model writes, payloads would be much of
// a busy worker's heap.
func Post[T any](ctx context.Context, s *Server, url string, payload func() T) (*http.Response, error) {
	body, err := encodeBody(payload())
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	if err != nil {
		return nil, err
	}
	req.ContentLength = int64(len(body.unsent))
	// The transport sends a request again if its connection turns out to be closing.
	req.GetBody = func() (io.ReadCloser, error) { return encodeBody(payload()) }
	req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {"delibera"}}
	return s.HTTP.Do(req)
}

// A readOnceBody frees its bytes when the last has been read.
type readOnceBody struct{ unsent []byte }

func encodeBody[T any](payload T) (*readOnceBody, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(payload)
	return &readOnceBody{unsent: out.Bytes()}, err
}

func (b *readOnceBody) Read(p []byte) (int, error) {
	n := copy(p, b.unsent)
	b.unsent = b.unsent[n:]
	if len(b.unsent) > 0 {
		return n, nil
	}
	b.unsent = nil
	return n, io.EOF
}

func (*readOnceBody) Close() error { return nil }

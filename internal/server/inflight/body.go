package inflight

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"delibera/internal/server/api"
)

// Read returns a request's body once there is room to work on it. Its errors are for the client.
func (s *Share) Read(w http.ResponseWriter, req *http.Request, limit int64) ([]byte, error) {
	body, err := s.Receive(w, req, limit)
	if err == nil {
		err = s.Reserve(req.Context(), body.Len())
	}
	if err != nil {
		return nil, err
	}
	if len(body) == 1 {
		return body[0], nil
	}
	return bytes.Join(body, nil), nil
}

// A Body is a request's bytes, in the pieces in which they were counted.
type Body [][]byte

// Len is the number of bytes.
func (b Body) Len() (n int64) {
	for _, piece := range b {
		n += int64(len(piece))
	}
	return n
}

// Reader reads the body from its start.
func (b Body) Reader() io.Reader {
	readers := make([]io.Reader, len(b))
	for i, piece := range b {
		readers[i] = bytes.NewReader(piece)
	}
	return io.MultiReader(readers...)
}

// Receive is the first half of [Share.Read], for a caller that must see the body to know how much to
// reserve. When the buffer pool is full, Receive itself reserves for the declared length, or else the limit.
func (s *Share) Receive(w http.ResponseWriter, req *http.Request, limit int64) (Body, error) {
	if req.ContentLength > limit {
		return nil, unreadable(&http.MaxBytesError{Limit: limit}, false)
	}
	expected := limit
	if req.ContentLength >= 0 {
		expected = req.ContentLength
	}
	in, controller := http.MaxBytesReader(w, req.Body, limit), http.NewResponseController(w)
	var body Body
	for hurried := false; ; {
		piece, err := io.ReadAll(io.LimitReader(in, SmallBytes+1))
		if err != nil {
			return nil, unreadable(err, hurried)
		}
		body = append(body, piece)
		if len(piece) <= SmallBytes {
			if hurried {
				// Over HTTP/1, a deadline that passed later would cancel the request.
				_ = controller.SetReadDeadline(time.Time{})
			}
			return body, nil
		}
		if s.buffer(int64(cap(piece))) {
			continue
		}
		if err := s.Reserve(req.Context(), expected); err != nil {
			// Closing on an unread body resets an HTTP/1 connection, and the client would not see the refusal.
			if req.ProtoMajor == 1 && controller.SetReadDeadline(time.Now().Add(Hurry)) == nil {
				s.Release()
				_, _ = io.Copy(io.Discard, in)
			}
			return nil, err
		}
		hurried = true
		_ = controller.SetReadDeadline(time.Now().Add(Hurry)) // Any failure also shows in the read.
	}
}

func unreadable(err error, hurried bool) error {
	tooLong, isTooLong := errors.AsType[*http.MaxBytesError](err)
	switch late := errors.Is(err, os.ErrDeadlineExceeded); {
	case isTooLong:
		return &api.Problem{Status: http.StatusRequestEntityTooLarge, Detail: fmt.Sprintf("a body is at most %d MiB", tooLong.Limit>>20)}
	case late && hurried:
		return errBusy()
	case late:
		return &api.Problem{Status: http.StatusRequestTimeout, Detail: "the body took too long to arrive"}
	default:
		return api.Invalid{"body": {"the body could not be read to its end"}}
	}
}

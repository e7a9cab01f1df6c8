package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxErrorBody = 64 << 10
	// drainTime bounds the wait for the end of a body whose reply is complete.
	drainTime = 250 * time.Millisecond
)

type transport struct {
	next   http.RoundTripper
	header http.Header
	query  url.Values
	// unpooled replaces next once the server is seen to be llama.cpp, which closes its connection after
	// each stream without saying so. A request lost that way looks like one that was read and dropped.
	unpooled atomic.Pointer[http.Transport]
}

// A noReplyError is a request that got no reply at all.
type noReplyError struct {
	error
	delivered bool // a whole prompt was sent, so the server may have worked on it
}

func (e noReplyError) Unwrap() error { return e.error }

// RoundTrip returns only successful responses. Redirects are failures like any
// other, so credentials reach no host but the configured one.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	req = req.Clone(ctx)
	maps.Copy(req.Header, t.header)
	query := req.URL.Query()
	maps.Copy(query, t.query)
	req.URL.RawQuery = query.Encode()

	resp, err := t.send(req)
	if err != nil {
		cancel()
		return nil, err
	}
	if pooled, ok := t.next.(*http.Transport); ok && resp.Header.Get("Server") == "llama.cpp" && t.unpooled.Load() == nil {
		unpooled := pooled.Clone()
		unpooled.DisableKeepAlives = true
		t.unpooled.Store(unpooled)
	}
	body := &drainingBody{Reader: resp.Body, raw: resp.Body, cancel: cancel}
	resp.Body = body
	if f := inspect(resp, body); f != nil {
		_ = body.Close()
		f.retryAfter = retryAfter(resp.Header)
		return nil, f
	}
	return resp, nil
}

// send repeats a request only if a kept connection closed before the server could have read it. Any
// other repeat might be paid for, so it is left to [llm.Client], which counts it.
func (t *transport) send(req *http.Request) (*http.Response, error) {
	next := t.next
	if unpooled := t.unpooled.Load(); unpooled != nil {
		next = unpooled
	}
	var reused, written atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn:      func(string) { reused.Store(false); written.Store(false) },
		GotConn:      func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
		WroteRequest: func(info httptrace.WroteRequestInfo) { written.Store(info.Err == nil) },
	})
	for repeated := false; ; repeated = true {
		resp, err := next.RoundTrip(req.WithContext(ctx))
		if err == nil {
			return resp, nil
		}
		// net/http does not export its error for a connection that had closed before the request began.
		sent := written.Load() && !strings.Contains(err.Error(), "server closed idle connection")
		if sent || repeated || !reused.Load() || ctx.Err() != nil || req.GetBody == nil {
			return nil, noReplyError{error: err, delivered: sent && req.Method == http.MethodPost}
		}
		req.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
}

func inspect(resp *http.Response, body *drainingBody) *failure {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		// If the body is cut short, the status still says enough.
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		f := parseFailure(resp.StatusCode, string(text))
		f.page = bytes.HasPrefix(bytes.TrimSpace(text), []byte("<"))
		return f
	case resp.StatusCode >= http.StatusMultipleChoices:
		return &failure{status: resp.StatusCode, wrongURL: true, message: "redirected to " + resp.Header.Get("Location")}
	case mediaType == "text/html":
		return &failure{wrongURL: true, message: "the server sent a web page"}
	case mediaType == "application/json":
		// Some gateways send an error under 200, in place of the stream.
		return embeddedFailure(string(body.peekJSON()))
	}
	return nil
}

// retryAfter reads milliseconds, seconds or a date.
func retryAfter(header http.Header) time.Duration {
	const longest = 24 * time.Hour // keeps an absurd number from overflowing
	scaled := func(name string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(header.Get(name), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(longest)))
		}
		return 0
	}
	if wait := scaled("Retry-After-Ms", time.Millisecond); wait > 0 {
		return wait
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(max(time.Until(date), 0), longest)
	}
	return scaled("Retry-After", time.Second)
}

// A drainingBody reads to the end when closed. SDKs stop at the last event,
// just short of it, which would cost a new connection for every call.
type drainingBody struct {
	io.Reader
	raw    io.ReadCloser
	cancel context.CancelFunc
}

// peekJSON returns the first value, if it is small, and leaves it to be read again.
func (b *drainingBody) peekJSON() json.RawMessage {
	var (
		seen  bytes.Buffer
		first json.RawMessage
	)
	err := json.NewDecoder(io.TeeReader(io.LimitReader(b.raw, maxErrorBody), &seen)).Decode(&first)
	b.Reader = io.MultiReader(&seen, b.raw)
	if err != nil {
		return nil
	}
	return first
}

func (b *drainingBody) Close() error {
	defer b.cancel()
	defer time.AfterFunc(drainTime, b.cancel).Stop()
	_, _ = io.CopyN(io.Discard, b.raw, maxErrorBody) // failing costs only the connection
	return b.raw.Close()
}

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
}

// An unreachableError is a request that got no reply at all.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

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
		return nil, unreachableError{err}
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

// send repeats a request, once, if a kept connection closes with no reply.
// llama-server closes its connection after each stream without saying so, and
// the next call can take it first. [llm.Client] would try again too, but only
// after a wait, and with a report of an outage.
func (t *transport) send(req *http.Request) (*http.Response, error) {
	var stale atomic.Bool
	ctx := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:              func(conn httptrace.GotConnInfo) { stale.Store(conn.Reused) },
		GotFirstResponseByte: func() { stale.Store(false) },
	})
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err == nil || !stale.Load() || ctx.Err() != nil || req.GetBody == nil {
		return resp, err
	}
	req.Body, err = req.GetBody()
	if err != nil {
		return nil, err
	}
	return t.next.RoundTrip(req)
}

func inspect(resp *http.Response, body *drainingBody) *failure {
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		// If the body is cut short, the status still says enough.
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return parseFailure(resp.StatusCode, string(text))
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

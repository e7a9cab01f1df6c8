package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A failure is an error as the server worded it. It may contain secrets, and
// leaves a provider only through [Server.Explain].
type failure struct {
	status     int // of the response, or the one its error object stands for; else 0
	message    string
	labels     string // the object's type, code and parameter
	retryAfter time.Duration
	wrongURL   bool
	page       bool // the body is a web page, so it comes from a proxy or a firewall
}

func (f *failure) Error() string { return f.message }

// Failure returns the error that an event of a stream carries, or nil.
func Failure(event string) error {
	if f := embeddedFailure(event); f != nil {
		return f
	}
	return nil
}

func embeddedFailure(event string) *failure {
	if root(event).Get("error").String() == "" {
		return nil
	}
	return parseFailure(0, event)
}

// root unwraps the array in which Gemini puts its errors.
func root(body string) gjson.Result {
	value := gjson.Parse(body)
	if value.IsArray() {
		return value.Get("0")
	}
	return value
}

// parseFailure reads any vendor's error body: they agree on little but the
// names of the fields, and a proxy may answer in plain text.
func parseFailure(status int, body string) *failure {
	object := root(body)
	if inner := object.Get("error"); inner.Exists() {
		object = inner
	}
	f := &failure{status: cmp.Or(status, impliedStatus(object))}
	f.message = cmp.Or(object.Get("message").Str, object.Get("detail").Str, object.Str, strings.TrimSpace(body), http.StatusText(status))
	for _, path := range []string{"type", "code", "param", "details.error_code", "metadata.raw"} {
		f.labels += " " + object.Get(path).Str
	}
	return f
}

func impliedStatus(object gjson.Result) int {
	if code := int(object.Get("code").Int()); code >= 400 && code < 600 {
		return code
	}
	for _, label := range []string{object.Get("code").Str, object.Get("type").Str} {
		switch label {
		case "overloaded_error", "server_is_overloaded":
			return http.StatusServiceUnavailable
		case "rate_limit_error", "rate_limit_exceeded", "slow_down":
			return http.StatusTooManyRequests
		case "invalid_request_error", "content_filter":
			return http.StatusBadRequest
		case "authentication_error":
			return http.StatusUnauthorized
		case "billing_error":
			return http.StatusPaymentRequired
		case "permission_error":
			return http.StatusForbidden
		}
	}
	return 0
}

func (f *failure) says(words *regexp.Regexp) bool { return words.MatchString(f.message + f.labels) }

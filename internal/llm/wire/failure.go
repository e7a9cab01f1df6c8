package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
)

// A failure is an error as the server worded it. It may contain secrets, and
// leaves a provider only through [Server.Explain].
type failure struct {
	status     int // of the response, or the one its error object stands for; else 0
	message    string
	labels     string // the object's type, code and parameter
	retryAfter time.Duration
	wrongURL   bool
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

// No two servers share a code for these conditions, so they are recognised by the message.
var (
	overflowWords = regexp.MustCompile(`(?i)maximum (context|model) length|(prompt|input) (is )?too long|` +
		`exceed.{0,40}context[ _](length|window|size|limit)|context[ _](length|window|size|limit).{0,30}exceed|` +
		`exceeds the available context|input.{0,30}(too large to process|larger than the max context)|input token count.{0,40}exceeds`)
	// The last pattern is a single request that exceeds the rate limit, so waiting cannot help.
	quotaWords = regexp.MustCompile(`(?i)insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|` +
		`request too large for`)
	keyWords        = regexp.MustCompile(`(?i)api[ _-]?key`)
	modelWords      = regexp.MustCompile(`(?i)model|deployment`)
	moderationWords = regexp.MustCompile(`(?i)moderation|flagged`)
)

func (f *failure) says(words *regexp.Regexp) bool { return words.MatchString(f.message + f.labels) }

func (f *failure) fault() llm.Fault {
	switch {
	case f.wrongURL:
		return llm.Rejected
	case f.status == http.StatusRequestEntityTooLarge, f.says(overflowWords):
		return llm.Overflow
	case f.says(quotaWords):
		return llm.Rejected
	case f.status == http.StatusPaymentRequired && f.retryAfter > 0:
		return llm.Unavailable // OpenRouter, while other calls have reserved the credit
	case f.status == 0:
		return llm.Broken
	}
	return llm.FaultOf(f.status)
}

package llm

import (
	"fmt"
	"net/http"
	"time"
)

// A Fault classifies a failed attempt by what can be done about it.
type Fault string

// These faults are reported by a provider.
const (
	// Unavailable is a server that is unreachable, overloaded or limiting the
	// rate. Nothing was billed, and waiting helps.
	Unavailable Fault = "unavailable"
	// Denied is a server that will answer no request until an operator acts: a bad
	// key, no credit, a wrong URL. Nothing was billed.
	Denied Fault = "denied"
	// Broken is a server error, or a reply that broke off. A few more tries may help.
	Broken Fault = "broken"
	// Overflow is a prompt longer than the model's window.
	Overflow Fault = "overflow"
	// Rejected is a fault of this one request, and final: an unknown model, a refusal.
	Rejected Fault = "rejected"
)

// These faults are detected by [Client].
const (
	// TimedOut is a call that outlasted the policy's time-out.
	TimedOut Fault = "timed out"
	// CutOff is a reply that reached the limit on output tokens.
	CutOff Fault = "cut off"
	// LimitRefused is a request that the server may take with a lower limit on output tokens.
	LimitRefused Fault = "limit refused"
	// Invalid is a whole reply that the caller could not use.
	Invalid Fault = "invalid"
)

// An Error is a failed attempt.
type Error struct {
	Fault      Fault
	Status     int           // the HTTP status, or 0
	RetryAfter time.Duration // the wait that the server asked for, or 0
	Message    string        // for people; never contains a key
	// Billed says that the server may have worked on the prompt, though it sent no reply.
	Billed bool
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return e.Message
	}
	return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
}

// FaultOf is the usual meaning of an HTTP status. Vendors refine it from the body.
func FaultOf(status int) Fault {
	const overloaded = 529
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, overloaded:
		return Unavailable
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound,
		http.StatusMethodNotAllowed, http.StatusProxyAuthRequired:
		return Denied
	case http.StatusRequestTimeout, http.StatusConflict:
		return Broken
	case http.StatusRequestEntityTooLarge:
		return Overflow
	}
	if status >= http.StatusInternalServerError {
		return Broken
	}
	return Rejected
}

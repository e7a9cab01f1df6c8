package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"delibera/internal/llm"
)

// Explain turns the error of a request made through s.HTTP into the one that
// [llm.Provider] promises. Nil stays nil.
func (s *Server) Explain(ctx context.Context, model string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if known, ok := errors.AsType[*llm.Error](err); ok {
		return known
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f.explained(s.quote(f.message), s.advice(model, f))
	}
	if lost, ok := errors.AsType[noReplyError](err); ok {
		return s.explainNoReply(lost)
	}
	return &llm.Error{Fault: llm.Broken, Message: "the reply broke off: " + s.quote(err.Error())}
}

func (f *failure) explained(message, advice string) *llm.Error {
	if advice != "" {
		message += "; " + advice
	}
	return &llm.Error{Fault: f.fault(), Status: f.status, RetryAfter: f.retryAfter, Message: message, Billed: f.billed()}
}

func (s *Server) explainNoReply(lost noReplyError) *llm.Error {
	fault, cause, advice := llm.Unavailable, s.quote(lost.Error()), "check "+s.settings.URL
	switch {
	case isTLS(lost):
		fault, advice = llm.Denied, advice+" and the server's certificate"
	case lost.delivered:
		return &llm.Error{Fault: llm.Broken, Billed: true, Message: fmt.Sprintf("%s took the request and sent no reply: %s", &s.URL, cause)}
	case s.vendor.IfUnreachable != "":
		advice = s.vendor.IfUnreachable + ", or " + advice
	}
	return &llm.Error{Fault: fault, Message: fmt.Sprintf("cannot reach %s: %s; %s", &s.URL, cause, advice)}
}

// isTLS reports a handshake that will fail the same way next time.
func isTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plainHTTP := errors.AsType[tls.RecordHeaderError](err)
	// A server that wants a certificate of ours says so in an alert, which has no exported type.
	return untrusted || plainHTTP || strings.Contains(err.Error(), "tls: certificate required")
}

func (s *Server) advice(model string, f *failure) string {
	switch {
	case f.says(oversizeWords):
		return "one request is more than the account's rate limit: lower the model's window or output limit, or give it a fallback"
	case f.fault() != llm.Denied && f.aboutModel():
		return s.unknownModel(model)
	case f.fault() != llm.Denied, f.states(creditWords), f.states(accountWords):
		return ""
	case f.status == http.StatusUnauthorized, f.status == http.StatusForbidden, f.badKey():
		return "check " + s.settings.APIKey
	case f.wrongURL, f.status == http.StatusNotFound, f.status == http.StatusMethodNotAllowed, f.states(plainHTTPWords):
		return fmt.Sprintf("check %s, now %s (an OpenAI-style URL ends in /v1)", s.settings.URL, &s.URL)
	}
	return ""
}

func (s *Server) unknownModel(model string) string {
	if s.vendor.IfUnknownModel != nil {
		return s.vendor.IfUnknownModel(s.quote(model))
	}
	return fmt.Sprintf("set %s to a %s that %s offers", s.settings.Model, cmp.Or(s.vendor.ModelNoun, "model"), &s.URL)
}

// Status is the HTTP status of a request that failed through [Server.HTTP], or 0.
func Status(err error) int {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.status
	}
	return 0
}

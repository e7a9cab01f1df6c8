package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"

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
		message := s.quote(f.message)
		if advice := s.advice(model, f); advice != "" {
			message += "; " + advice
		}
		return &llm.Error{Fault: f.fault(), Status: f.status, RetryAfter: f.retryAfter, Message: message}
	}
	if down, ok := errors.AsType[unreachableError](err); ok {
		fault, advice := llm.Unavailable, "check "+s.settings.URL
		if isTLS(down) {
			fault, advice = llm.Rejected, advice+" and the server's certificate"
		} else if s.vendor.IfUnreachable != "" {
			advice = s.vendor.IfUnreachable + ", or " + advice
		}
		return &llm.Error{Fault: fault, Message: fmt.Sprintf("cannot reach %s: %s; %s", &s.URL, s.quote(down.Error()), advice)}
	}
	return &llm.Error{Fault: llm.Broken, Message: "the reply broke off: " + s.quote(err.Error())}
}

// isTLS reports a handshake that will fail the same way next time.
func isTLS(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plainHTTP := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || plainHTTP
}

func (s *Server) advice(model string, f *failure) string {
	switch {
	case f.status == http.StatusUnauthorized, f.status == http.StatusForbidden && !f.says(moderationWords),
		f.status == http.StatusBadRequest && f.says(keyWords):
		return "check " + s.settings.APIKey
	case f.status == http.StatusNotFound && f.says(modelWords):
		return s.unknownModel(model)
	case f.wrongURL, f.status == http.StatusNotFound, f.status == http.StatusMethodNotAllowed:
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

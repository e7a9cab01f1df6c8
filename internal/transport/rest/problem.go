package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
	"go.uber.org/zap"

	"delibera/internal/api"
	"delibera/internal/auth"
	"delibera/internal/feed"
	"delibera/internal/run"
	"delibera/internal/service"
)

// ErrDraining is the answer of [Options.Ready] on a node that is stopping.
var ErrDraining = errors.New("this node is shutting down")

func (s *server) writeProblem(err error, c echo.Context) {
	if c.Response().Committed || errors.Is(c.Request().Context().Err(), context.Canceled) {
		return
	}
	p := problemOf(err, c)
	p.Type, p.Title, p.CorrelationID = "about:blank", http.StatusText(p.Status), correlationID(c)

	header := c.Response().Header()
	switch p.Status {
	case http.StatusInternalServerError:
		s.log.Error("request failed", zap.String("correlationId", p.CorrelationID), zap.Error(err))
	case http.StatusServiceUnavailable:
		s.log.Warn("request refused", zap.String("correlationId", p.CorrelationID), zap.Error(err))
		header.Set(echo.HeaderRetryAfter, "1")
	case http.StatusUnauthorized:
		header.Set(echo.HeaderWWWAuthenticate, "Bearer")
	case http.StatusTooManyRequests:
		header.Set(echo.HeaderRetryAfter, "5")
	}
	header.Set(echo.HeaderContentType, "application/problem+json")
	_ = c.JSON(p.Status, p) // the caller has gone
}

func problemOf(err error, c echo.Context) api.Problem {
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return *p
	}
	if invalid, ok := errors.AsType[api.Invalid](err); ok {
		return api.Problem{Status: http.StatusBadRequest, Detail: invalid.Error(), Errors: invalid}
	}
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		return api.Problem{Status: routing.Code, Detail: fmt.Sprintf(
			"no route for %s %.200q; routes start with %s", c.Request().Method, c.Request().URL.Path, Prefix)}
	}
	status, detail := http.StatusInternalServerError, err.Error()
	switch {
	case errors.Is(err, auth.ErrNoKey):
		status = http.StatusUnauthorized
	case errors.Is(err, auth.ErrWrongTenant):
		status = http.StatusForbidden
	case errors.Is(err, run.ErrNotFound), errors.Is(err, run.ErrNotPending):
		status = http.StatusNotFound
	case errors.Is(err, service.ErrConflict), errors.Is(err, run.ErrKeyReused):
		status = http.StatusConflict
	case errors.Is(err, run.ErrQueueFull), errors.Is(err, run.ErrTenantFull):
		status = http.StatusTooManyRequests
	case errors.Is(err, run.ErrUnavailable):
		status, detail = http.StatusServiceUnavailable, "Redis is unavailable or full. A create may still have been applied: repeat it with the same Idempotency-Key"
	case errors.Is(err, ErrDraining), errors.Is(err, feed.ErrInterrupted), errors.Is(err, run.ErrTooNew):
		status = http.StatusServiceUnavailable
	default:
		detail = "internal error; the server's log has it under this correlation id"
	}
	return api.Problem{Status: status, Detail: detail}
}

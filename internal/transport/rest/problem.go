package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
	"go.uber.org/zap"

	"delibera/internal/api"
	"delibera/internal/service"
)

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
	if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
		return api.Problem{Status: routing.Code, Detail: fmt.Sprintf(
			"no route for %s %.200q; routes start with %s", c.Request().Method, c.Request().URL.Path, Prefix)}
	}
	return service.Explain(err)
}

package rest

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
	"delibera/internal/server/inflight"
	"delibera/internal/telemetry"
)

const headerCorrelation = "X-Correlation-Id"

// correlate echoes the caller's correlation id. One that is not fit for a log
// or a header is replaced.
func correlate(next echo.HandlerFunc) echo.HandlerFunc {
	const maxBytes = 128
	return func(c echo.Context) error {
		id := c.Request().Header.Get(headerCorrelation)
		if id == "" || len(id) > maxBytes || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
			id = uuid.NewString()
		}
		c.Request().Header.Set(headerCorrelation, id)
		c.Response().Header().Set(headerCorrelation, id)
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
		telemetry.Route(c.Request().Context(), c.Path(), id)
		return next(c)
	}
}

func correlationID(c echo.Context) string { return c.Response().Header().Get(headerCorrelation) }

func (s *server) logRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		if err := next(c); err != nil {
			c.Error(err)
		}
		// Most reads are probes and polls, which would flood the log at the info level.
		level := zap.InfoLevel
		if c.Request().Method == http.MethodGet || telemetry.IsProbe(c.Request().URL.Path) {
			level = zap.DebugLevel
		}
		s.log.Log(level, "request", zap.String("method", c.Request().Method), zap.String("route", c.Path()),
			zap.Int("status", c.Response().Status), zap.Duration("took", time.Since(start)),
			zap.String("correlationId", correlationID(c)))
		return nil
	}
}

func recovered(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := run.Protect(func() error { return next(c) })
		if panicked, ok := errors.AsType[*run.PanicError](err); ok {
			return fmt.Errorf("%w\n%s", err, panicked.Stack)
		}
		return err
	}
}

// limitWrites gives a client a fixed time to read a response. The time starts at the first byte, so that a long wait
// for a verdict does not count.
func limitWrites(next echo.HandlerFunc) echo.HandlerFunc {
	const limit = 2 * time.Minute
	return func(c echo.Context) error {
		response := c.Response()
		response.Before(func() {
			_ = http.NewResponseController(response.Writer).SetWriteDeadline(time.Now().Add(limit)) // Any failure also shows in the write.
		})
		return next(c)
	}
}

// openShare gives an identified request its share of the node's memory.
func (s *server) openShare(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, share := s.opts.Budget.Open(c.Request().Context(), tenantOf(c))
		defer share.Release()
		c.SetRequest(c.Request().WithContext(ctx))
		response := c.Response()
		response.Before(func() {
			if !share.BeginReply() {
				_ = http.NewResponseController(response.Writer).SetWriteDeadline(time.Now().Add(inflight.Hurry)) // Any failure also shows in the write.
			}
		})
		return next(c)
	}
}

func shareOf(c echo.Context) *inflight.Share {
	share, _ := inflight.ShareOf(c.Request().Context())
	return share
}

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

	"delibera/internal/api"
	"delibera/internal/run"
)

const (
	headerCorrelation = "X-Correlation-Id"
	headerTenant      = "X-Tenant-Id"
	tenantKey         = "tenant"
)

// correlate echoes the caller's correlation id. One that is not fit for a log
// or a header is replaced.
func correlate(next echo.HandlerFunc) echo.HandlerFunc {
	const maxBytes = 128
	return func(c echo.Context) error {
		id := c.Request().Header.Get(headerCorrelation)
		if id == "" || len(id) > maxBytes || strings.ContainsFunc(id, func(r rune) bool { return r < ' ' || r > '~' }) {
			id = uuid.NewString()
		}
		c.Response().Header().Set(headerCorrelation, id)
		c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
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
		// Reads are probes and polls, and would drown the rest.
		level := zap.InfoLevel
		if c.Request().Method == http.MethodGet {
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

// identify decides whose request this is.
func (s *server) identify(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		tenant := s.opts.DefaultTenant
		if name := c.Request().Header.Get(headerTenant); name != "" {
			var err error
			if tenant, err = run.ParseTenant(name); err != nil {
				return api.Invalid{headerTenant: {err.Error()}}
			}
		}
		c.Set(tenantKey, tenant)
		return next(c)
	}
}

func tenantOf(c echo.Context) run.Tenant {
	tenant, _ := c.Get(tenantKey).(run.Tenant)
	return tenant
}

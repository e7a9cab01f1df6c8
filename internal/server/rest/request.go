package rest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/service"
	"delibera/internal/telemetry"
)

// decode reads a JSON body whatever its Content-Type: curl -d calls it a form.
func decode[T any](c echo.Context) (T, []string, error) {
	var none T
	if err := limitBody(c, api.MaxBodyBytes); err != nil {
		return none, nil, err
	}
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return none, nil, unreadable(err)
	}
	return api.Decode[T](body)
}

// limitBody refuses at once a body that says it is too long, and any other when
// it turns out to be.
func limitBody(c echo.Context, limit int64) error {
	req := c.Request()
	if req.ContentLength > limit {
		return unreadable(&http.MaxBytesError{Limit: limit})
	}
	req.Body = http.MaxBytesReader(c.Response().Writer, req.Body, limit)
	return nil
}

func unreadable(err error) error {
	if tooLong, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &api.Problem{Status: http.StatusRequestEntityTooLarge, Detail: fmt.Sprintf("a body is at most %d MiB", tooLong.Limit>>20)}
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return &api.Problem{Status: http.StatusRequestTimeout, Detail: "the body took too long to arrive"}
	}
	return api.Invalid{"body": {"the body could not be read to its end"}}
}

func callerOf(c echo.Context, warnings []string) service.Caller {
	return service.Caller{
		Tenant:         tenantOf(c),
		CorrelationID:  correlationID(c),
		IdempotencyKey: c.Request().Header.Get("Idempotency-Key"),
		Trace:          telemetry.Traceparent(c.Request().Context()),
		Warnings:       warnings,
	}
}

// withID gives a handler the debate that the path names.
func withID(handler func(echo.Context, run.ID) error) echo.HandlerFunc {
	return withRun(debate.Kind, handler)
}

func withRun(kind run.Kind, handler func(echo.Context, run.ID) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		id, err := run.ParseID(c.Param("id"))
		if err == nil {
			err = handler(c, id)
		}
		if errors.Is(err, run.ErrNotFound) {
			return &api.Problem{Status: http.StatusNotFound, Detail: fmt.Sprintf("there is no such %s for this tenant; it may have expired", kind)}
		}
		return err
	}
}

// query returns a parameter whose name is in any letter case.
func query(c echo.Context, name string) string {
	for key, values := range c.QueryParams() {
		if strings.EqualFold(key, name) {
			return strings.TrimSpace(values[0])
		}
	}
	return ""
}

func pageOf(c echo.Context) (api.Page, error) {
	faults := api.Invalid{}
	number := func(name string) int {
		text := query(c, name)
		n, err := strconv.Atoi(text)
		if text != "" && (err != nil || n < 1) {
			faults.Addf(name, "expected a whole number from 1")
		}
		return n
	}
	return api.Page{Number: number("page"), Size: number("pageSize")}, faults.Err()
}

// preferredWait reads "Prefer: wait=N" (RFC 7240), where respond-async alone
// means no wait. As that says, a preference that makes no sense is ignored.
func preferredWait(c echo.Context) (wait time.Duration, ok bool) {
	for preference := range strings.SplitSeq(strings.Join(c.Request().Header.Values("Prefer"), ","), ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(strings.ToLower(preference), "=")
		seconds, err := strconv.ParseUint(strings.Trim(value, `" `), 10, 32)
		switch name = strings.TrimSpace(name); {
		case name == "wait" && err == nil:
			return time.Duration(seconds) * time.Second, true
		case name == "respond-async":
			ok = true
		}
	}
	return 0, ok
}

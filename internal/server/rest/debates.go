package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/export"
	"delibera/internal/server/service"
)

const headerTotal = "X-Total-Count"

// create is a route that makes an R from a request of type T.
func create[T, R any](
	start func(context.Context, service.Caller, T) (R, error),
	answer func(echo.Context, R) error,
) echo.HandlerFunc {
	return func(c echo.Context) error {
		req, warnings, err := decode[T](c)
		if err != nil {
			return err
		}
		made, err := start(c.Request().Context(), callerOf(c, warnings), req)
		if err != nil {
			return err
		}
		return answer(c, made)
	}
}

func ok[T any](c echo.Context, body T) error { return c.JSON(http.StatusOK, body) }

func (s *server) answerAtOnce(c echo.Context, d api.Debate) error {
	return s.created(c, http.StatusAccepted, d)
}

func (s *server) answerWhenDone(c echo.Context, d api.Debate) error {
	ctx := c.Request().Context()
	if wait, given := preferredWait(c); given {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, wait)
		defer cancel()
	}
	switch d = s.service.Await(ctx, d); {
	case d.Status == run.Failed:
		return &api.Problem{Status: http.StatusBadGateway, Detail: d.ErrorMessage, DebateID: d.DebateID}
	case d.Status.Finished():
		return s.created(c, http.StatusCreated, d)
	default:
		return s.created(c, http.StatusAccepted, d)
	}
}

func (s *server) created(c echo.Context, status int, d api.Debate) error {
	c.Response().Header().Set(echo.HeaderLocation, s.debateURL(c, d.DebateID))
	return c.JSON(status, s.linked(c, d))
}

func (s *server) url(c echo.Context, path string) string {
	return cmp.Or(s.opts.PublicURL, c.Scheme()+"://"+c.Request().Host) + Prefix + path
}

func (s *server) debateURL(c echo.Context, id run.ID) string { return s.url(c, "/debates/"+string(id)) }

func (s *server) linked(c echo.Context, d api.Debate) api.Debate {
	url := s.debateURL(c, d.DebateID)
	d.StreamURL, d.ResultURL = url+"/stream", url+"/result"
	return d
}

func (s *server) getDebate(c echo.Context, id run.ID) error {
	d, err := s.service.Get(c.Request().Context(), tenantOf(c), id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, s.linked(c, d))
}

func (s *server) listDebates(c echo.Context) error {
	page, err := pageOf(c)
	if err != nil {
		return err
	}
	filter := api.Filter{TemplateID: query(c, "templateId"), Status: query(c, "status")}
	debates, total, err := s.service.List(c.Request().Context(), tenantOf(c), filter, page)
	if err != nil {
		return err
	}
	for i, d := range debates {
		debates[i] = s.linked(c, d)
	}
	return list(c, debates, total)
}

func list[T any](c echo.Context, items []T, total int) error {
	c.Response().Header().Set(headerTotal, strconv.Itoa(total))
	return c.JSON(http.StatusOK, append([]T{}, items...)) // never null
}

func (s *server) getResult(c echo.Context, id run.ID) error {
	verdict, err := s.service.Result(c.Request().Context(), tenantOf(c), id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, verdict)
}

func (s *server) listRounds(c echo.Context, id run.ID) error {
	page, err := pageOf(c)
	if err != nil {
		return err
	}
	rounds, total, err := s.service.Rounds(c.Request().Context(), tenantOf(c), id, page)
	if err != nil {
		return err
	}
	return list(c, rounds, total)
}

// logOf is a route that gives a page of a run's log.
func logOf(read func(context.Context, run.Tenant, run.ID, api.Page) (api.Log, error)) func(echo.Context, run.ID) error {
	return func(c echo.Context, id run.ID) error {
		page, err := pageOf(c)
		if err != nil {
			return err
		}
		log, err := read(c.Request().Context(), tenantOf(c), id, page)
		if err != nil {
			return err
		}
		c.Response().Header().Set(headerTotal, strconv.Itoa(log.Total))
		return ok(c, log)
	}
}

func cancelWith(cancel func(context.Context, run.Tenant, run.ID) error) func(echo.Context, run.ID) error {
	return func(c echo.Context, id run.ID) error {
		if err := cancel(c.Request().Context(), tenantOf(c), id); err != nil {
			return err
		}
		return c.NoContent(http.StatusNoContent)
	}
}

func (s *server) retry(c echo.Context, id run.ID) error {
	d, err := s.service.Retry(c.Request().Context(), callerOf(c, nil), id)
	if err != nil {
		return err
	}
	return s.answerAtOnce(c, d)
}

func (s *server) approve(c echo.Context, id run.ID) error {
	decision, warnings, err := decode[api.Decision](c)
	if err != nil {
		return err
	}
	d, err := s.service.Approve(c.Request().Context(), tenantOf(c), id, decision)
	if err != nil {
		return err
	}
	d.Warnings = append(d.Warnings, warnings...)
	return ok(c, s.linked(c, d))
}

// export is a route that gives a debate as a file.
func (s *server) export(extension, contentType string, write func(export.Record) ([]byte, error)) func(echo.Context, run.ID) error {
	return func(c echo.Context, id run.ID) error {
		record, err := s.service.Record(c.Request().Context(), tenantOf(c), id)
		if err != nil {
			return err
		}
		file, err := write(record)
		if err != nil {
			return err
		}
		c.Response().Header().Set(echo.HeaderContentDisposition, fmt.Sprintf(`attachment; filename="debate-%s.%s"`, id, extension))
		return c.Blob(http.StatusOK, contentType, file)
	}
}

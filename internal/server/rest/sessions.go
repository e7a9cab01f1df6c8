package rest

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/service"
)

// sessions are the routes of workflow sessions.
type sessions struct {
	*server
	service.Sessions
}

// routeSessions adds them, so that each says why if sessions are off.
func (s *server) routeSessions(route func(method, path string, handler echo.HandlerFunc)) {
	uses, off := s.service.Sessions()
	add := func(method, path string, handler echo.HandlerFunc) {
		if off != nil {
			handler = func(echo.Context) error { return off }
		}
		route(method, path, handler)
	}
	r := sessions{s, uses}
	add(http.MethodGet, "/workflows", r.listWorkflows)
	add(http.MethodGet, "/metrics/tool-reliability", r.listReliability)
	add(http.MethodPost, "/sessions", create(r.Create, r.accepted))
	add(http.MethodGet, "/sessions", r.list)
	add(http.MethodGet, "/sessions/:id", withRun(workflow.Kind, r.get))
	add(http.MethodDelete, "/sessions/:id", withRun(workflow.Kind, cancelWith(r.Cancel)))
	add(http.MethodGet, "/sessions/:id/events", withRun(workflow.Kind, logOf(r.Log)))
	add(http.MethodGet, "/sessions/:id/stream", withRun(workflow.Kind, s.streamOf(r.Follow)))
	add(http.MethodPost, "/sessions/:id/approve", withRun(workflow.Kind, r.approve))
}

func (r sessions) listWorkflows(c echo.Context) error {
	graphs := r.Workflows()
	return list(c, graphs, len(graphs))
}

func (r sessions) listReliability(c echo.Context) error {
	models, err := r.Reliability(c.Request().Context(), tenantOf(c))
	if err != nil {
		return err
	}
	return list(c, models, len(models))
}

func (r sessions) location(c echo.Context, id run.ID) string {
	return r.url(c, "/sessions/"+string(id))
}

func (r sessions) linked(c echo.Context, session api.Session) api.Session {
	session.StreamURL = r.location(c, session.SessionID) + "/stream"
	return session
}

func (r sessions) accepted(c echo.Context, session api.Session) error {
	c.Response().Header().Set(echo.HeaderLocation, r.location(c, session.SessionID))
	return c.JSON(http.StatusAccepted, r.linked(c, session))
}

func (r sessions) get(c echo.Context, id run.ID) error {
	session, err := r.Get(c.Request().Context(), tenantOf(c), id)
	if err != nil {
		return err
	}
	return ok(c, r.linked(c, session))
}

func (r sessions) list(c echo.Context) error {
	page, err := pageOf(c)
	if err != nil {
		return err
	}
	filter := api.SessionFilter{Workflow: query(c, "workflow"), Status: query(c, "status")}
	found, total, err := r.List(c.Request().Context(), tenantOf(c), filter, page)
	if err != nil {
		return err
	}
	for i, session := range found {
		found[i] = r.linked(c, session)
	}
	return list(c, found, total)
}

func (r sessions) approve(c echo.Context, id run.ID) error {
	decision, warnings, err := decode[api.Decision](c)
	if err != nil {
		return err
	}
	session, err := r.Approve(c.Request().Context(), tenantOf(c), id, decision)
	if err != nil {
		return err
	}
	session.Warnings = append(session.Warnings, warnings...)
	return ok(c, r.linked(c, session))
}

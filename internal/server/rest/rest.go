// Package rest serves the HTTP API under /api/v1. It only translates: every
// decision is the service's, and it imports no store.
package rest

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"go.uber.org/zap"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/server/auth"
	"delibera/internal/server/export"
	"delibera/internal/server/service"
)

// Prefix starts every route.
const Prefix = "/api/v1"

// Options are what the routes need beside the service.
type Options struct {
	// PublicURL starts the URLs in replies. If empty, the request's own does.
	PublicURL     string
	DefaultTenant run.Tenant
	Keys          auth.Keys
	// Mounts are the other transports, by path; a path may end in "*". They get
	// a correlation id in the request's header, the log, and the guard against
	// cross-origin writes. Each identifies its callers and times its writes.
	Mounts map[string]http.Handler
	// Diagnose reports on the whole installation.
	Diagnose func(context.Context) (api.Diagnostics, error)
	// Ready reports why the node should get no traffic, if so.
	Ready func(context.Context) error
}

type server struct {
	service *service.Service
	opts    Options
	log     *zap.Logger
}

// New returns the API's handler.
func New(svc *service.Service, opts Options, log *zap.Logger) http.Handler {
	s := &server{service: svc, opts: opts, log: log}
	e := echo.New()
	e.HTTPErrorHandler = s.writeProblem
	e.Pre(middleware.RemoveTrailingSlashWithConfig(middleware.TrailingSlashConfig{
		// To a page's relative links, the slash after a folder matters.
		Skipper: func(c echo.Context) bool { return opts.Mounts[c.Request().URL.Path] != nil },
	}))
	e.Use(correlate, s.logRequest, recovered, sameOrigin(opts.PublicURL))
	for path, handler := range opts.Mounts {
		e.Any(path, echo.WrapHandler(handler))
	}

	e.GET(Prefix+"/health", s.health)
	e.GET(Prefix+"/ready", s.ready)

	route := func(method, path string, handler echo.HandlerFunc) {
		e.Add(method, Prefix+path, handler, limitWrites, s.identify)
	}
	route(http.MethodGet, "/diagnostics", s.diagnostics)
	route(http.MethodGet, "/templates", s.listTemplates)
	route(http.MethodGet, "/templates/:id", s.getTemplate)
	route(http.MethodPost, "/debates", create(svc.Create, s.answerWhenDone))
	route(http.MethodPost, "/debates/async", create(svc.Create, s.answerAtOnce))
	route(http.MethodGet, "/debates", s.listDebates)
	route(http.MethodGet, "/debates/:id", withID(s.getDebate))
	route(http.MethodDelete, "/debates/:id", withID(cancelWith(svc.Cancel)))
	route(http.MethodPost, "/debates/:id/retry", withID(s.retry))
	route(http.MethodGet, "/debates/:id/result", withID(s.getResult))
	route(http.MethodGet, "/debates/:id/rounds", withID(s.listRounds))
	route(http.MethodGet, "/debates/:id/events", withID(logOf(svc.Log)))
	route(http.MethodGet, "/debates/:id/stream", withID(s.streamOf(svc.Follow)))
	route(http.MethodGet, "/debates/:id/export/markdown", withID(s.export("md", "text/markdown; charset=utf-8", export.Markdown)))
	route(http.MethodGet, "/debates/:id/export/sarif", withID(s.export("sarif", "application/sarif+json", export.SARIF)))
	route(http.MethodPost, "/debates/:id/approve", withID(s.approve))
	route(http.MethodPost, "/scenarios", create(svc.CreateScenario, s.answerWhenDone))
	route(http.MethodPost, "/scenarios/async", create(svc.CreateScenario, s.answerAtOnce))
	route(http.MethodPost, "/scenarios/validate", create(svc.ValidateScenario, ok))
	route(http.MethodGet, "/scenarios/:id/stream", withID(s.streamOf(svc.Follow)))

	route(http.MethodGet, "/corpora", s.withCorpora(listCorpora))
	route(http.MethodPost, "/corpora", s.withCorpora(createCorpus))
	route(http.MethodGet, "/corpora/:id", s.withCorpora(getCorpus))
	route(http.MethodDelete, "/corpora/:id", s.withCorpora(deleteCorpus))
	route(http.MethodGet, "/corpora/:id/documents", s.withCorpora(listDocuments))
	route(http.MethodPost, "/corpora/:id/documents", s.withCorpora(addDocument))
	route(http.MethodDelete, "/corpora/:id/documents/:document", s.withCorpora(deleteDocument))
	route(http.MethodPost, "/corpora/:id/search", s.withCorpora(search))
	s.routeSessions(route)
	return e
}

func (s *server) health(c echo.Context) error { return c.String(http.StatusOK, "Healthy") }

func (s *server) ready(c echo.Context) error {
	if err := s.opts.Ready(c.Request().Context()); err != nil {
		return err
	}
	return c.String(http.StatusOK, "Ready")
}

func (s *server) diagnostics(c echo.Context) error {
	d, err := s.opts.Diagnose(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, d)
}

func (s *server) listTemplates(c echo.Context) error {
	templates := s.service.Templates()
	return list(c, templates, len(templates))
}

func (s *server) getTemplate(c echo.Context) error {
	tmpl, err := s.service.Template(c.Param("id"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, tmpl)
}

package service

import (
	"context"
	"net/http"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// Workflows are what a server needs to offer sessions.
type Workflows struct {
	Catalog workflow.Catalog
	// Root is the folder of the tenants' workspaces.
	Root  string
	Tools ToolRecords
}

// ToolRecords keep count of how models' tool calls went.
type ToolRecords interface {
	Reliability(ctx context.Context, tenant run.Tenant) ([]run.Reliability, error)
}

// Disabled returns the reason why this server does not offer a kind of run, or nil if it does.
func (s *Service) Disabled(kind run.Kind) error {
	if kind == workflow.Kind && s.opts.Workflows == nil {
		return &api.Problem{Status: http.StatusNotFound, Detail: "this server has no workflow sessions: DELIBERA_WORKSPACE_ROOT is not set"}
	}
	return nil
}

// Workflows lists the graphs that a session can follow. Sessions must not be [Service.Disabled].
func (s *Service) Workflows() []workflow.Graph {
	catalog := s.opts.Workflows.Catalog
	graphs := make([]workflow.Graph, 0, len(catalog))
	for _, id := range catalog.IDs() {
		graphs = append(graphs, catalog[id])
	}
	return graphs
}

// Reliability reports how each model's tool calls have gone for a tenant. Sessions must not be [Service.Disabled].
func (s *Service) Reliability(ctx context.Context, tenant run.Tenant) ([]run.Reliability, error) {
	return s.opts.Workflows.Tools.Reliability(ctx, tenant)
}

func presentSession(state run.State) (api.Run, error) {
	info, err := infoOf(state)
	session := &api.Session{SessionID: state.ID, Workflow: state.Template, Workspace: state.Exclusive, RunInfo: info}
	if state.Status != run.Completed {
		return session, err
	}
	result, err := run.Decode[workflow.Result](state.Last)
	session.Digest, session.Warnings = result.Digest, append(session.Warnings, result.Gaps...)
	if result.Simulated {
		session.Warnings = append(session.Warnings, "simulated: some or all of this work was done by no model")
	}
	return session, err
}

// addSessionLog adds the session's stages, tasks, artifacts and files.
func addSessionLog(r api.Run, entries []run.Entry) (err error) {
	session := r.(*api.Session)
	session.State, err = workflow.Read(entries)
	if err == nil && len(session.Visits) > 0 {
		session.Stage = session.Visits[len(session.Visits)-1].Stage
	}
	return err
}

func sessionEvents(id run.ID) func(run.Entry) (api.Event, error) {
	return func(e run.Entry) (api.Event, error) {
		switch e.Type {
		case run.TypeCompleted:
			result, err := run.Decode[workflow.Result](e)
			return encode(api.EventSessionCompleted, api.SessionEnd{SessionID: id, Status: run.Completed, Result: &result}, err)
		case run.TypeFailed:
			failure, err := run.Decode[run.Failure](e)
			return encode(api.EventSessionError, api.SessionEnd{SessionID: id, Status: run.Failed, Error: failure.Error}, err)
		case run.TypeCancelled:
			return encode(api.EventSessionCancelled, api.SessionEnd{SessionID: id, Status: run.Cancelled}, nil)
		default:
			return encode(api.EventEntry, e, nil)
		}
	}
}

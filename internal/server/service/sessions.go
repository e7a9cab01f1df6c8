package service

import (
	"context"
	"net/http"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/feed"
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
	Reliability(ctx context.Context, tenant run.Tenant) ([]workflow.Reliability, error)
}

// Sessions are the use cases of workflow sessions.
type Sessions struct{ s *Service }

// Sessions returns those use cases, unless they are turned off.
func (s *Service) Sessions() (Sessions, error) {
	if s.opts.Workflows == nil {
		return Sessions{}, &api.Problem{Status: http.StatusNotFound, Detail: "this server has no workflow sessions: DELIBERA_WORKSPACE_ROOT is not set"}
	}
	return Sessions{s}, nil
}

// Workflows lists the graphs that a session can follow.
func (ss Sessions) Workflows() []workflow.Graph {
	catalog := ss.s.opts.Workflows.Catalog
	graphs := make([]workflow.Graph, 0, len(catalog))
	for _, id := range catalog.IDs() {
		graphs = append(graphs, catalog[id])
	}
	return graphs
}

// Reliability says how each model's tool calls have gone for a tenant.
func (ss Sessions) Reliability(ctx context.Context, tenant run.Tenant) ([]workflow.Reliability, error) {
	return ss.s.opts.Workflows.Tools.Reliability(ctx, tenant)
}

func (ss Sessions) lookup(ctx context.Context, tenant run.Tenant, id run.ID) (run.State, error) {
	return lookupKind(ctx, ss.s.opts.Runs, workflow.Kind, tenant, id)
}

// Get returns a session with its stages, tasks, artifacts and files.
func (ss Sessions) Get(ctx context.Context, tenant run.Tenant, id run.ID) (api.Session, error) {
	state, err := ss.lookup(ctx, tenant, id)
	if err != nil {
		return api.Session{}, err
	}
	session, err := presentSession(state)
	if err != nil {
		return session, err
	}
	entries, err := ss.s.opts.Runs.Log(ctx, id)
	if err != nil {
		return session, err
	}
	if session.State, err = workflow.Read(entries); err == nil && len(session.Visits) > 0 {
		session.Stage = session.Visits[len(session.Visits)-1].Stage
	}
	return session, err
}

// List returns a page of sessions, newest first, and how many match in all.
func (ss Sessions) List(ctx context.Context, tenant run.Tenant, filter api.SessionFilter, page api.Page) ([]api.Session, int, error) {
	return listKind(ctx, ss.s.opts.Runs, workflow.Kind, tenant, api.Filter{TemplateID: filter.Workflow, Status: filter.Status}, page, presentSession)
}

// Log returns a page of a session's log, oldest first.
func (ss Sessions) Log(ctx context.Context, tenant run.Tenant, id run.ID, page api.Page) (api.Log, error) {
	if _, err := ss.lookup(ctx, tenant, id); err != nil {
		return api.Log{}, err
	}
	return ss.s.logPage(ctx, id, page)
}

// Cancel ends a session, and frees its workspace. What it wrote stays. One that
// ended in another way is an [ErrConflict].
func (ss Sessions) Cancel(ctx context.Context, tenant run.Tenant, id run.ID) error {
	state, err := ss.lookup(ctx, tenant, id)
	if err != nil {
		return err
	}
	return ss.s.cancel(ctx, state)
}

// Approve is [Service.Approve] for a session.
func (ss Sessions) Approve(ctx context.Context, tenant run.Tenant, id run.ID, req api.Decision) (api.Session, error) {
	state, err := ss.lookup(ctx, tenant, id)
	if err == nil {
		err = ss.s.decide(ctx, state, req)
	}
	if err != nil {
		return api.Session{}, err
	}
	return ss.Get(ctx, tenant, id)
}

// Follow starts a viewer of a session's events after the cursor.
func (ss Sessions) Follow(ctx context.Context, tenant run.Tenant, id run.ID, after run.Cursor) (*feed.Viewer[api.Event], error) {
	return ss.s.follow(ctx, workflow.Kind, tenant, id, after)
}

func presentSession(state run.State) (api.Session, error) {
	session := api.Session{
		SessionID: state.ID, Workflow: state.Template, Workspace: state.Exclusive, TenantID: state.Tenant, Status: state.Status,
		Label: state.Label, CreatedAt: state.CreatedAt, ExpiresAt: state.ExpiresAt, TokenStats: tokenStats(state),
		ErrorMessage: state.LastError, WaitingOn: state.WaitingOn, Warnings: state.Warnings,
	}
	if state.Status == run.AwaitingApproval {
		pending, err := pendingOf(state.Last)
		session.PendingApproval = &pending
		return session, err
	}
	if state.Status.Finished() {
		session.CompletedAt = state.Last.At
	}
	if state.Status != run.Completed {
		return session, nil
	}
	result, err := run.Decode[workflow.Result](state.Last)
	session.Digest, session.Warnings = result.Digest, append(session.Warnings, result.Gaps...)
	if result.Simulated {
		session.Warnings = append(session.Warnings, "simulated: some or all of this work was done by no model")
	}
	return session, err
}

func sessionEvent(id run.ID, e run.Entry) (api.Event, error) {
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

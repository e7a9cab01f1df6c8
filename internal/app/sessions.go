package app

import (
	"context"
	"fmt"
	"maps"
	"os"

	"go.uber.org/zap"

	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/server/service"
	"delibera/internal/store/summaries"
)

// offerSessions gives the service what it needs to accept sessions, if they are on.
func (n *Node) offerSessions(opts *service.Options) error {
	if n.cfg.WorkspaceRoot == "" {
		if n.cfg.WorkflowsDir != "" {
			n.log.Warn("DELIBERA_WORKFLOWS_DIR has no effect until DELIBERA_WORKSPACE_ROOT is set")
		}
		return nil
	}
	catalog, err := n.loadWorkflows()
	if err != nil {
		return err
	}
	opts.Workflows = &service.Workflows{Catalog: catalog, Root: n.cfg.WorkspaceRoot, Tools: n.reports, Summaries: n.newSummaries()}
	return nil
}

func (n *Node) newSummaries() *service.Summaries {
	return service.NewSummaries(n.runs, summaries.New(n.db, n.cfg.StateTTL), n.log)
}

// loadWorkflows lets a workflow in the operator's folder replace the built-in one with the same id.
func (n *Node) loadWorkflows() (workflow.Catalog, error) {
	catalog, err := workflow.Builtin()
	if err != nil || n.cfg.WorkflowsDir == "" {
		return catalog, err
	}
	own, err := workflow.Load(os.DirFS(n.cfg.WorkflowsDir))
	if err != nil {
		return nil, fmt.Errorf("DELIBERA_WORKFLOWS_DIR (%s): %w", n.cfg.WorkflowsDir, err)
	}
	maps.Copy(catalog, own)
	return catalog, nil
}

// handleSessions lets the worker run sessions, if they are on.
func (w *Worker) handleSessions(opts *worker.Options, models *llm.Client) error {
	if w.cfg.WorkspaceRoot == "" {
		return nil
	}
	if _, err := os.ReadDir(w.cfg.WorkspaceRoot); err != nil {
		return fmt.Errorf("DELIBERA_WORKSPACE_ROOT: %w", err)
	}
	summarized := w.newSummaries()
	engine := &workflow.Engine{
		Root: w.cfg.WorkspaceRoot, Models: models, Councils: w.newDebateEngine(models), Verify: w.runs.Verify,
		Check: func(ctx context.Context, model llm.Model) error {
			provider, ok := w.providers[model.Provider]
			if !ok {
				return fmt.Errorf("this worker has no provider %q", model.Provider)
			}
			return checkProvider(ctx, provider, model.Name)
		},
		Progress: func(ctx context.Context, id run.ID) {
			if _, err := summarized.Refresh(ctx, id); err != nil {
				w.log.Debug("a session was not summarized", zap.String("runId", string(id)), zap.Error(err))
			}
		},
		Observe: func(ctx context.Context, tenant run.Tenant, call run.Reliability) {
			if err := w.reports.CountTools(ctx, tenant, call); err != nil {
				w.log.Debug("a tool call was not counted", zap.Error(err))
			}
		},
	}
	opts.Handlers[workflow.Kind] = w.Telemetry.Runs(engine.Run)
	return nil
}

package app

import (
	"context"
	"fmt"
	"maps"
	"os"

	"go.uber.org/zap"

	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/server/service"
	"delibera/internal/store/tools"
)

// loadWorkflows returns the built-in workflows with the user's own over them, or
// nil if sessions are off.
func (n *node) loadWorkflows() (*service.Workflows, error) {
	if n.cfg.WorkspaceRoot == "" {
		if n.cfg.WorkflowsDir != "" {
			n.log.Warn("DELIBERA_WORKFLOWS_DIR has no effect until DELIBERA_WORKSPACE_ROOT is set")
		}
		return nil, nil //nolint:nilnil // off is no error
	}
	catalog, err := workflow.Builtin()
	if err != nil {
		return nil, err
	}
	if dir := n.cfg.WorkflowsDir; dir != "" {
		own, err := workflow.Load(os.DirFS(dir))
		if err != nil {
			return nil, fmt.Errorf("DELIBERA_WORKFLOWS_DIR (%s): %w", dir, err)
		}
		maps.Copy(catalog, own)
	}
	return &service.Workflows{Catalog: catalog, Root: n.cfg.WorkspaceRoot, Tools: tools.New(n.db)}, nil
}

// newSessionEngine returns an engine that shares its models with debates.
func (w *debateWorker) newSessionEngine(debates debate.Engine) (*workflow.Engine, error) {
	if _, err := os.ReadDir(w.cfg.WorkspaceRoot); err != nil {
		return nil, fmt.Errorf("DELIBERA_WORKSPACE_ROOT: %w", err)
	}
	tally := tools.New(w.db)
	debates.OnDelta = nil // a session's stream is its log
	return &workflow.Engine{
		Root: w.cfg.WorkspaceRoot, Models: debates.Models, Councils: &debates, Verify: w.runs.Verify,
		Check: func(ctx context.Context, model llm.Model) error {
			provider, ok := w.providers[model.Provider]
			if !ok {
				return fmt.Errorf("this worker has no provider %q", model.Provider)
			}
			return checkProvider(ctx, provider, model.Name)
		},
		Observe: func(ctx context.Context, tenant run.Tenant, call workflow.Reliability) {
			if err := tally.Add(ctx, tenant, call); err != nil {
				w.log.Debug("a tool call was not counted", zap.Error(err))
			}
		},
	}, nil
}

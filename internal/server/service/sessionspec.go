package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/workflow"
	"delibera/internal/engine/workspace"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/text/plain"
)

// createSession puts a session on the queue. A bad request is an [api.Invalid], and a
// workspace that another session has is a 409.
func (s *Service) createSession(ctx context.Context, caller Caller, req api.CreateSession) (api.Run, error) {
	spec, err := s.sessionSpec(caller.Tenant, req)
	if err != nil {
		return nil, err
	}
	stored, err := run.Encode(spec)
	if err != nil {
		return nil, err
	}
	header := caller.header(workflow.Kind, spec.Graph.ID, plain.Line(spec.Request, labelChars))
	header.Exclusive = spec.Workspace
	state, err := s.opts.Runs.Enqueue(ctx, run.Submission{
		Header: header, Spec: stored, IdempotencyKey: caller.IdempotencyKey, Fingerprint: fingerprint(req),
	})
	if errors.Is(err, run.ErrInUse) {
		return nil, conflictf("workspace %q is in use: %v. Wait for that session, or cancel it", spec.Workspace, err)
	}
	if err != nil {
		return nil, err
	}
	return presentSession(state)
}

// sessionSpec checks a request, and fixes the workflow, the models and the councils that the session will use.
func (s *Service) sessionSpec(tenant run.Tenant, req api.CreateSession) (workflow.Spec, error) {
	opts, faults := s.opts, api.Invalid{}
	spec := workflow.Spec{
		Engine: workflow.Version, Request: strings.TrimSpace(req.Request), Workspace: strings.TrimSpace(req.Workspace),
		Models: map[workflow.StageID]llm.Model{}, Councils: map[workflow.StageID]debate.Spec{},
		ToolModels: opts.Roster.ToolModels(), Temperature: opts.Defaults.Temperature, Seed: newSeed(),
	}
	switch {
	case spec.Request == "":
		faults.Addf("request", "say what is to be done")
	case len(spec.Request) > api.MaxQuestionBytes:
		faults.Addf("request", "a request is at most %d KiB: put long material in a file of the workspace", api.MaxQuestionBytes>>10)
	}
	faults.Check("workspace", s.checkWorkspace(tenant, spec.Workspace))
	id, err := council.Match(req.Workflow, opts.Workflows.Catalog.IDs()...)
	faults.Check("workflow", err)
	spec.Graph = opts.Workflows.Catalog[id]
	for _, stage := range spec.Graph.Stages {
		if stage.Council == "" {
			spec.Models[stage.ID], err = opts.Roster.Resolve(id, council.Role(stage.ID), "", "")
		} else {
			spec.Councils[stage.ID], err = s.reviewers(stage)
		}
		faults.Check("workflow", err)
	}
	if faults.Err() == nil {
		faults.Check("request", spec.CheckFit())
	}
	return spec, faults.Err()
}

// checkWorkspace refuses at once a workspace that a worker would refuse later. Only workers must have the folders, so a
// node that lacks the root checks just the names.
func (s *Service) checkWorkspace(tenant run.Tenant, name string) error {
	root := s.opts.Workflows.Root
	if _, err := os.Stat(root); err != nil {
		return workspace.CheckNames(tenant, name)
	}
	folder, err := workspace.Open(root, tenant, name)
	if err != nil {
		return err
	}
	defer folder.Close()
	_, err = folder.Project()
	return err
}

// reviewers returns the spec of a review stage's debate, without its question and input.
func (s *Service) reviewers(stage workflow.Stage) (debate.Spec, error) {
	tmpl, err := s.opts.Templates.Get(stage.Council)
	if err == nil && len(tmpl.Council.Outcomes) == 0 {
		err = fmt.Errorf("%s has no outcomes, so it cannot pass a task or send it back", tmpl.ID)
	}
	if err != nil {
		return debate.Spec{}, fmt.Errorf("stage %s: council: %w", stage.ID, err)
	}
	d := s.newDraft(tmpl)
	err = s.freeze(d)
	return d.spec, err
}

// checkCouncils checks every review stage at start-up, so that a bad council is not first found by a caller.
func (s *Service) checkCouncils(catalog workflow.Catalog) error {
	var errs []error
	for _, id := range catalog.IDs() {
		for _, stage := range catalog[id].Stages {
			if stage.Council == "" {
				continue
			}
			if _, err := s.reviewers(stage); err != nil {
				errs = append(errs, fmt.Errorf("workflow %s: %w", id, err))
			}
		}
	}
	return errors.Join(errs...)
}

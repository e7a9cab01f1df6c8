package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"delibera/internal/engine/debate"
	"delibera/internal/engine/modelstep"
	"delibera/internal/engine/workspace"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/text/plain"
)

// An Engine runs sessions.
type Engine struct {
	// Root is the folder that holds the tenants' workspaces.
	Root   string
	Models modelstep.Models
	// Councils runs the debates of review stages.
	Councils *debate.Engine
	// Check reports whether a model can be called now.
	Check func(ctx context.Context, model llm.Model) error
	// Verify returns [run.ErrFenced] unless the lease is still valid in the store.
	Verify func(ctx context.Context, lease run.Lease) error
	// Observe is told of each tool call once, when its result is stored.
	Observe func(ctx context.Context, tenant run.Tenant, call run.Reliability)
	// Progress is told when a tool call's result or a stage's exit has been stored.
	Progress func(ctx context.Context, id run.ID)
}

// A Result is the data of the entry that completes a session.
type Result struct {
	Tasks     int  `json:"tasks"`
	Files     int  `json:"files"`
	Simulated bool `json:"simulated"`
	// Gaps are what a person should look at: writes that never succeeded, and tasks
	// that were finished with no change.
	Gaps []string `json:"gaps,omitempty"`
	// Digest is the SHA-256 of the stages, tasks, artifacts and files.
	Digest string `json:"digest"`
}

// A session takes one run forward on one worker. It goes through the workflow from
// the start, and each step that is in the log comes from there, at no cost.
type session struct {
	*Engine
	spec    Spec
	claim   run.Claim
	journal *run.Journal
	folder  *workspace.Workspace
	state   *State
}

// Run takes a session from wherever its journal stands to its [Result].
func (e *Engine) Run(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error) {
	spec, err := DecodeSpec(claim.Spec)
	if err != nil {
		return nil, err
	}
	s := &session{Engine: e, spec: spec, claim: claim, journal: journal, state: NewState()}
	s.folder, err = workspace.Open(e.Root, claim.Tenant, spec.Workspace)
	if err != nil {
		return nil, err
	}
	defer s.folder.Close()
	if _, err := step(ctx, s, TypeProject, "project", free(s.folder.Project)); err != nil {
		return nil, err
	}
	for at := spec.Graph.Start; at != Done; {
		stage, _ := spec.Graph.stage(at) // the graph was checked when it was loaded
		exit, err := s.visit(ctx, stage)
		switch {
		case err != nil:
			return nil, err
		case exit.To == "" && exit.Status == Completed:
			return nil, fmt.Errorf("stage %s completed, and none of its transitions holds", at)
		case exit.To == "" || exit.To == Failed:
			return nil, fmt.Errorf("stage %s ended %s: %s", at, exit.Status, plain.Line(exit.Summary, errorChars))
		}
		at = exit.To
	}
	result, err := s.state.conclude(spec.Graph)
	if err != nil {
		return nil, err
	}
	return run.Encode(result)
}

// errorChars is how much of a refusal, with its paths and its note, goes in an error.
const errorChars = 300

// step is [run.Do] for a session: it also reads the step's entry into the state.
func step[T any](ctx context.Context, s *session, typ run.EntryType, name run.Step, work func() (T, run.Usage, error)) (T, error) {
	_, done := s.journal.Lookup(name)
	value, err := run.Do(ctx, s.journal, run.NewEntry(typ, name), work)
	if err != nil {
		return value, err
	}
	if !done && (typ == TypeResult || typ == TypeExit) {
		s.Progress(ctx, s.claim.ID)
	}
	e, _ := s.journal.Lookup(name)
	return value, s.state.Apply(e)
}

// free is the work of a step that calls no model.
func free[T any](work func() (T, error)) func() (T, run.Usage, error) {
	return func() (T, run.Usage, error) {
		value, err := work()
		return value, run.Usage{}, err
	}
}

// just is the work of a step that only records a value.
func just[T any](value T) func() (T, run.Usage, error) {
	return func() (T, run.Usage, error) { return value, run.Usage{}, nil }
}

// visit enters a stage, does its work, and finds the way out.
func (s *session) visit(ctx context.Context, stage Stage) (Exit, error) {
	at := run.Step(fmt.Sprintf("stage/%d/%s", len(s.state.Visits)+1, stage.ID))
	task := s.taskFor(stage)
	entered := Visit{Stage: stage.ID, Exit: Exit{Status: Running}}
	if task != nil {
		entered.Task = task.ID
	}
	if err := s.checkVisits(stage, entered); err != nil {
		return Exit{}, err
	}
	if _, err := step(ctx, s, TypeStage, at, just(entered)); err != nil {
		return Exit{}, err
	}
	exit, err := s.work(ctx, at, stage, task)
	if err != nil {
		return Exit{}, err
	}

	ended, tasks := *s.state.visit(), slices.Clone(s.state.Tasks)
	ended.Exit = exit
	tasks.settle(ended)
	if transition, ok := s.spec.Graph.leave(ended, tasks); ok {
		exit.Transition, exit.To = transition.Name, transition.To
	}
	return step(ctx, s, TypeExit, at+"/exit", just(exit))
}

// taskFor is the task that a stage is to work on or to review, if any.
func (s *session) taskFor(stage Stage) *Task {
	if stage.ClaimTask {
		return s.state.Tasks.next()
	}
	if task := s.state.Tasks.find(s.state.worked); stage.Review && task != nil && task.finished() {
		return task
	}
	return nil
}

func (s *session) checkVisits(stage Stage, next Visit) error {
	visits := 0
	for _, v := range s.state.Visits {
		if v.Stage == next.Stage && v.Task == next.Task {
			visits++
		}
	}
	switch task := s.state.Tasks.find(next.Task); {
	case visits < stage.MaxVisits:
		return nil
	case task != nil && len(task.Feedback) > 0:
		return fmt.Errorf("task %s is unfinished after %d visits to %s, its max_visits. Its feedback says why", task.ID, visits, stage.ID)
	default:
		return fmt.Errorf("stage %s has had its max_visits of %d", stage.ID, visits)
	}
}

func (s *session) work(ctx context.Context, at run.Step, stage Stage, task *Task) (Exit, error) {
	var diff string
	var err error
	switch {
	case task == nil && stage.ClaimTask:
		return Exit{Status: Blocked, Summary: "no task is ready to be claimed"}, nil
	case task == nil && stage.Review:
		return Exit{Status: Blocked, Summary: "no finished task is waiting for review"}, nil
	case stage.ClaimTask:
		_, err = step(ctx, s, TypeClaim, at+"/claim", just(claim{task.ID, task.Title}))
	case stage.Review:
		diff, err = step(ctx, s, TypeDiff, at+"/diff", free(func() (string, error) { return s.diff(*task) }))
	}
	if err != nil {
		return Exit{}, err
	}
	if council, ok := s.spec.Councils[stage.ID]; ok {
		return s.reviewByCouncil(ctx, at, council, *task, diff)
	}
	opening := s.opening(stage, diff)
	model, err := s.route(ctx, at, opening)
	if err != nil {
		return Exit{}, err
	}
	return s.converse(ctx, &conversation{at: at, stage: stage, model: model, opening: opening})
}

// A Route is the choice of a model for a tool-heavy stage.
type Route struct {
	Model  string `json:"model"`
	Reason string `json:"reason"`
	// PassedOver are better models that were down or too small, each with the cause.
	PassedOver []string `json:"passedOver,omitempty"`
}

func (s *session) route(ctx context.Context, at run.Step, o opening) (llm.Model, error) {
	own := s.spec.Models[o.Stage.ID]
	if !o.Stage.ToolHeavy {
		return own, nil
	}
	route, err := step(ctx, s, TypeRoute, at+"/route", func() (Route, run.Usage, error) {
		route := Route{Model: own.String(), Reason: "no model with a tool capability is fit to take it, so the stage keeps its own"}
		for _, model := range s.spec.ToolModels {
			err := o.fits(model)
			if err == nil {
				err = s.Check(ctx, model)
			}
			if err == nil {
				route.Model, route.Reason = model.String(), fmt.Sprintf("it is the healthy model with the best tool capability, %v", model.Tools)
				break
			}
			route.PassedOver = append(route.PassedOver, fmt.Sprintf("%s: %v", model, err))
		}
		return route, run.Usage{}, context.Cause(ctx)
	})
	if i := slices.IndexFunc(s.spec.ToolModels, func(m llm.Model) bool { return m.String() == route.Model }); i >= 0 {
		return s.spec.ToolModels[i], err
	}
	return own, err
}

// errBudget ends a session: unlike a debate, it has no lesser result to give.
var errBudget = errors.New("the session's token budget is spent")

// remaining is what is left of the budget after every attempt before a step, or
// in the whole log if the step is not there.
func (s *session) remaining(before run.Step) int {
	left := s.spec.Graph.TokenBudget
	for _, e := range s.journal.Entries() {
		if e.Step == before {
			break
		}
		left -= e.Usage.InputTokens + e.Usage.OutputTokens
	}
	return left
}

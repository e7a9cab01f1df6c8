package workflow

import (
	"encoding/json"
	"slices"
)

// A Graph is a workflow: stages, and the transitions between them. Its fields
// are those of the TOML file, with prompts and schemas read in.
type Graph struct {
	ID          string       `json:"id" toml:"id"`
	Description string       `json:"description,omitempty" toml:"description"`
	Start       StageID      `json:"start" toml:"start"`
	TokenBudget int          `json:"tokenBudget" toml:"token_budget"`
	Stages      []Stage      `json:"stages" toml:"stages"`
	Transitions []Transition `json:"transitions" toml:"transitions"`
}

// A StageID names a stage.
type StageID string

// The two places, besides stages, to which a transition can lead.
const (
	Done   StageID = "done"
	Failed StageID = "failed"
)

// A Stage is one role's work: a conversation with a model that has tools.
type Stage struct {
	ID         StageID    `json:"id" toml:"id"`
	PromptFile string     `json:"-" toml:"prompt"`
	Prompt     string     `json:"prompt,omitempty" toml:"-"`
	Tools      []ToolName `json:"tools,omitempty" toml:"tools"`
	// ToolHeavy sends the stage to the model that is best with tools.
	ToolHeavy bool `json:"toolHeavy,omitzero" toml:"tool_heavy"`
	// MaxVisits bounds loops. A stage that works on tasks has this many for each task.
	MaxVisits int `json:"maxVisits" toml:"max_visits"`
	MaxTurns  int `json:"maxTurns" toml:"max_turns"`

	// ClaimTask gives the stage the next ready task, and permission to write its paths.
	ClaimTask bool `json:"claimTask,omitzero" toml:"claimTask"`
	// RequireTasks keeps the stage from completing without a task_decompose.
	RequireTasks bool `json:"requireTaskDecompose,omitzero" toml:"require_task_decompose"`
	// Artifact is what the stage must emit, under Schema.
	Artifact   string          `json:"artifact,omitempty" toml:"artifact"`
	SchemaFile string          `json:"-" toml:"schema"`
	Schema     json.RawMessage `json:"schema,omitempty" toml:"-"`
	// Review makes the stage pass or send back the task that was last worked on.
	// With a Council, that council decides and no one model does.
	Review  bool   `json:"review,omitzero" toml:"review"`
	Council string `json:"council,omitempty" toml:"council"`
}

// produces reports whether the stage must produce a plan or an artifact.
func (s Stage) produces() bool { return s.RequireTasks || s.Artifact != "" }

// A Transition leads on from a stage. The first whose predicate is true is taken.
type Transition struct {
	Name string    `json:"name" toml:"name"`
	From StageID   `json:"from" toml:"from"`
	To   StageID   `json:"to" toml:"to"`
	When Predicate `json:"when" toml:"when"`
}

// A Predicate is a condition that code checks when a stage ends.
type Predicate string

// The predicates. Only the last two are true of a stage that did not complete, so
// no graph can pass over a failure without naming it.
const (
	AlwaysTrue        Predicate = "always_true"
	ArtifactValidated Predicate = "artifact_validated"
	TasksReady        Predicate = "tasks_ready"
	TasksDrained      Predicate = "tasks_drained"
	ReviewApproved    Predicate = "review_approved"
	ReviewRejected    Predicate = "review_rejected"
	ScopeRejected     Predicate = "scope_rejected"
	StageBlocked      Predicate = "stage_blocked"
)

func predicates() []Predicate {
	return []Predicate{AlwaysTrue, ArtifactValidated, TasksReady, TasksDrained, ReviewApproved, ReviewRejected, ScopeRejected, StageBlocked}
}

func (p Predicate) holds(visit Visit, tasks Tasks) bool {
	if visit.Status != Completed {
		return p == ScopeRejected && visit.Status == Rejected || p == StageBlocked && visit.Status == Blocked
	}
	switch p {
	case ArtifactValidated:
		return visit.Artifact != ""
	case TasksReady:
		return tasks.next() != nil
	case TasksDrained:
		return tasks.drained()
	case ReviewApproved, ReviewRejected:
		return visit.Review != nil && visit.Review.Approved == (p == ReviewApproved)
	default:
		return p == AlwaysTrue
	}
}

func (g Graph) stage(id StageID) (Stage, bool) {
	i := slices.IndexFunc(g.Stages, func(s Stage) bool { return s.ID == id })
	if i < 0 {
		return Stage{}, false
	}
	return g.Stages[i], true
}

func (g Graph) leave(visit Visit, tasks Tasks) (Transition, bool) {
	for _, t := range g.Transitions {
		if t.From == visit.Stage && t.When.holds(visit, tasks) {
			return t, true
		}
	}
	return Transition{}, false
}

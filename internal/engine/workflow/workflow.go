// Package workflow runs sessions: it takes a request through a graph of stages,
// in which models plan tasks and carry them out within a scope. Like a debate, a
// session is a spec and a log. It imports no store and no transport.
package workflow

import (
	"encoding/json"

	"delibera/internal/engine/debate"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// Kind is the kind of run that this package handles.
const Kind run.Kind = "session"

// Version numbers the meaning of a spec and its log.
const Version = 2

// The entries that a session writes, besides those of package run, those of
// failed attempts, and those of a council that reviews a task.
const (
	TypeProject    run.EntryType = "project"    // the workspace's settings when the session began
	TypeStage      run.EntryType = "stage"      // the start of a [Visit]
	TypeClaim      run.EntryType = "claim"      // the task that a visit works on
	TypeRoute      run.EntryType = "route"      // the [Route] of a tool-heavy stage
	TypeReply      run.EntryType = "reply"      // a model's [Reply]
	TypeAssessment run.EntryType = "assessment" // the [Assessment] of a call, before it runs
	TypeResult     run.EntryType = "result"     // the [ToolResult] of a call
	TypeDiff       run.EntryType = "diff"       // what a task changed, for its review
	TypeExit       run.EntryType = "exit"       // the [Exit] from a stage
)

// A Spec is everything that decides how a session goes, frozen at enqueue.
type Spec struct {
	Engine    int    `json:"engine"`
	Request   string `json:"request"`
	Workspace string `json:"workspace"`
	Graph     Graph  `json:"graph"`

	// Models has each stage's own. A tool-heavy stage tries ToolModels first.
	Models     map[StageID]llm.Model `json:"models"`
	ToolModels []llm.Model           `json:"toolModels,omitempty"`
	// Councils are the debates that review stages hold, but for their input.
	Councils map[StageID]debate.Spec `json:"councils,omitempty"`

	Temperature float64 `json:"temperature"`
	Seed        int64   `json:"seed"`
}

// EngineVersion is the [Version] that the spec needs.
func (s Spec) EngineVersion() int { return s.Engine }

// DecodeSpec reads a stored spec. Its error may be [run.ErrTooNew].
func DecodeSpec(data json.RawMessage) (Spec, error) { return run.DecodeSpec[Spec](data, Version) }

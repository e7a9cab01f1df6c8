// Package workflow runs sessions: it takes a request through a graph of stages,
// in which models plan tasks and carry them out within a scope. Like a debate, a
// session is a spec and a log. It imports the rest of engine, llm, queue/run and text.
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

// A Spec is everything that decides how a session goes, frozen at enqueue.
type Spec struct {
	Engine    int    `json:"engine"`
	Request   string `json:"request"`
	Workspace string `json:"workspace"`
	Graph     Graph  `json:"graph"`

	// Models has each stage's own. A tool-heavy stage tries ToolModels first.
	Models     map[StageID]llm.Model `json:"models"`
	ToolModels []llm.Model           `json:"toolModels,omitempty"`
	// Councils are the debates of review stages, without their input.
	Councils map[StageID]debate.Spec `json:"councils,omitempty"`

	Temperature float64 `json:"temperature"`
	Seed        int64   `json:"seed"`
}

// EngineVersion is the [Version] that the spec needs.
func (s Spec) EngineVersion() int { return s.Engine }

// DecodeSpec reads a stored spec. Its error may be [run.ErrTooNew].
func DecodeSpec(data json.RawMessage) (Spec, error) { return run.DecodeSpec[Spec](data, Version) }

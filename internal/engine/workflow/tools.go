package workflow

import (
	"encoding/json"
	"sync"

	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A ToolName is one of the things that a model can do.
type ToolName string

// The tools. None runs a command or reaches the network.
const (
	FileRead      ToolName = "file_read"
	FileList      ToolName = "file_list"
	FileWrite     ToolName = "file_write"
	TaskDecompose ToolName = "task_decompose"
	EmitArtifact  ToolName = "emit_artifact"
	ProposeScope  ToolName = "propose_scope"
)

func toolNames() []ToolName {
	return []ToolName{FileRead, FileList, FileWrite, TaskDecompose, EmitArtifact, ProposeScope}
}

var (
	definitions  = sync.OnceValue(func() map[ToolName]llm.Tool { return embedded[map[ToolName]llm.Tool]("tools") })
	reviewSchema = sync.OnceValue(func() json.RawMessage { return embedded[json.RawMessage]("review") })
)

func embedded[T any](name string) T {
	var v T
	text, err := promptFiles.ReadFile("prompts/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(text, &v)
	}
	if err != nil {
		panic(err) // the files are compiled in
	}
	return v
}

// toolsOf lists the stage's tools. The arguments of emit_artifact are the artifact
// itself, so that a server which constrains arguments constrains that too.
func toolsOf(stage Stage) []llm.Tool {
	tools := make([]llm.Tool, len(stage.Tools))
	for i, name := range stage.Tools {
		tools[i] = definitions()[name]
		tools[i].Name = string(name)
		if name == EmitArtifact {
			tools[i].Schema = stage.Schema
		}
		tools[i].Schema, _ = run.Encode(tools[i].Schema) // compact, to save tokens
	}
	return tools
}

// arguments are those of every tool but emit_artifact.
type arguments struct {
	Path    string        `json:"path"`
	Offset  float64       `json:"offset"`
	Content string        `json:"content"`
	Tasks   []plannedTask `json:"tasks"`
	Paths   []string      `json:"paths"`
	Reason  string        `json:"reason"`
}

// offset is a whole number by the schema, which still lets 1.0 and 1e300 through.
func (a arguments) offset() int { return int(min(a.Offset, 1<<30)) }

package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"delibera/internal/engine/workspace"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A ToolResult is what a call told its model, and what it did.
type ToolResult struct {
	Tool   ToolName `json:"tool"`
	OK     bool     `json:"ok"`
	Output string   `json:"output"`

	Read     *Reading        `json:"read,omitempty"`
	Wrote    *File           `json:"wrote,omitempty"`
	Tasks    Tasks           `json:"tasks,omitempty"`
	Artifact *Artifact       `json:"artifact,omitempty"`
	Granted  workspace.Scope `json:"granted,omitempty"`
	// Refused marks a proposal that was turned down. Feedback stays with the task.
	Refused  bool   `json:"refused,omitzero"`
	Feedback string `json:"feedback,omitempty"`
}

// call assesses a tool call, logs that, and only then runs it. A call that is
// denied or fails is an answer for the model, and no error.
func (s *session) call(ctx context.Context, c *conversation, at run.Step, call llm.ToolCall, model string) (ToolResult, error) {
	_, replayed := s.journal.Lookup(at)
	if !replayed {
		// Under the lock, the files stay as they were assessed until the call has run.
		unlock, err := s.lock(ctx)
		if err != nil {
			return ToolResult{}, err
		}
		defer unlock()
	}
	assessment, err := step(ctx, s, TypeAssessment, at+"/assessment", free(func() (Assessment, error) { return s.assess(c.stage, call), nil }))
	if err != nil {
		return ToolResult{}, err
	}
	result, err := step(ctx, s, TypeResult, at, free(func() (ToolResult, error) {
		if !assessment.Allowed {
			return ToolResult{Tool: assessment.Tool, Output: "Denied: " + assessment.Reason + "."}, nil
		}
		result, err := s.perform(ctx, c, at, assessment, call.Arguments)
		result.Tool = assessment.Tool
		return result, err
	}))
	if err == nil && !replayed {
		denied := !assessment.Allowed && !assessment.Malformed
		s.Observe(ctx, s.claim.Tenant, run.Reliability{
			Model: model, Calls: 1, Salvaged: one(call.Salvaged), Denied: one(denied), Failed: one(!result.OK && !denied && !result.Refused),
		})
	}
	return result, err
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (s *session) lock(ctx context.Context) (unlock func(), err error) {
	halt, stop := context.WithCancelCause(s.journal.Drain())
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	if unlock, err = s.folder.Lock(halt); err != nil && halt.Err() != nil {
		return nil, context.Cause(halt)
	}
	return unlock, err
}

func (s *session) perform(ctx context.Context, c *conversation, at run.Step, a Assessment, raw json.RawMessage) (ToolResult, error) {
	if a.Tool == EmitArtifact {
		artifact := Artifact{Name: c.stage.Artifact, Stage: c.stage.ID, Task: s.state.visit().Task, Content: raw}
		return ToolResult{OK: true, Output: "The " + artifact.Name + " was accepted.", Artifact: &artifact}, nil
	}
	var args arguments
	if err := json.Unmarshal(raw, &args); err != nil {
		return ToolResult{}, err
	}
	switch page := min(c.spare, c.model.Room()/pagesInRoom); {
	case (a.Tool == FileRead || a.Tool == FileList) && page < callTokens:
		return ToolResult{Output: "Failed: your window has no room for more in this turn. Ask again, with fewer calls at once."}, nil
	case a.Tool == FileRead:
		return s.read(a.Path, args.offset(), page), nil
	case a.Tool == FileList:
		return s.list(a.Path, args.offset(), page), nil
	case a.Tool == FileWrite:
		return s.write(ctx, a.Path, args.Content)
	case a.Tool == ProposeScope:
		return s.propose(ctx, at, args)
	default:
		tasks, err := s.state.Tasks.plan(args.Tasks)
		if err != nil {
			return failure(err), nil
		}
		return ToolResult{OK: true, Output: fmt.Sprintf("Added %d tasks.", len(tasks)), Tasks: tasks}, nil
	}
}

func failure(err error) ToolResult { return ToolResult{Output: "Failed: " + err.Error() + "."} }

// A Proposal is what a gate of propose_scope shows to programs.
type Proposal struct {
	Task  string          `json:"task"`
	Paths workspace.Scope `json:"paths"`
}

func (s *session) propose(ctx context.Context, at run.Step, args arguments) (ToolResult, error) {
	scope, err := s.proposal(args.Paths)
	if err != nil {
		return ToolResult{}, err
	}
	task, paths := s.state.claimed(), strings.Join(scope, ", ")
	detail, err := run.Encode(Proposal{Task: task.ID, Paths: scope})
	if err != nil {
		return ToolResult{}, err
	}
	decision, err := s.journal.Pass(ctx, at+"/gate", run.Gate{
		Reason: args.Reason, Subject: fmt.Sprintf("Let task %s also write %s", task.ID, paths), Detail: detail,
	})
	if err != nil {
		return ToolResult{}, err
	}
	var note string
	if decision.Note != "" {
		note = " They said: " + decision.Note
	}
	if decision.Answer == run.Reject {
		refusal := "A person refused to let this task write " + paths + ". Do it within its own paths." + note
		return ToolResult{Output: refusal, Refused: true, Feedback: refusal}, nil
	}
	return ToolResult{OK: true, Output: "A person approved. Your task may now write " + paths + ": make the write again." + note, Granted: scope}, nil
}

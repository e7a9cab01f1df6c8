package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
)

// A Reply is one turn of a stage's model.
type Reply struct {
	Model     string         `json:"model"`
	Simulated bool           `json:"simulated,omitzero"`
	Text      string         `json:"text,omitempty"`
	Calls     []llm.ToolCall `json:"calls,omitempty"`
	// Thought is kept only to be sent back to Model. [Public] removes it.
	Thought llm.Thought `json:"thought,omitempty"`
	// Dropped is how many of the visit's results, from the oldest, did not fit in
	// its prompt. What they showed no longer counts as read.
	Dropped int `json:"dropped,omitzero"`
}

// A conversation is one visit's exchange with its model. Each visit starts a new
// one from the log, so no progress rests on what a model remembers.
type conversation struct {
	at    run.Step
	stage Stage
	model llm.Model

	opening  opening
	messages []llm.Message
	// spare is the room that is left for the outputs of the present turn's calls.
	spare int
	// retry says that the present turn had a plan or an artifact refused.
	retry bool
}

// converse lets the model call tools until the stage's work is done.
func (s *session) converse(ctx context.Context, c *conversation) (Exit, error) {
	reminded := false
	for turn := 1; turn <= c.stage.MaxTurns; turn++ {
		at := c.at + run.Step(fmt.Sprintf("/turn/%d", turn))
		reply, err := step(ctx, s, TypeReply, at, func() (Reply, run.Usage, error) { return s.ask(ctx, c, at) })
		if err != nil {
			return Exit{}, err
		}
		c.messages = append(c.messages, llm.Message{Role: llm.Assistant, Author: reply.Model, Text: reply.Text, Calls: reply.Calls, Thought: reply.Thought})
		if refusal, err := s.callTools(ctx, c, at, reply); err != nil || refusal != "" {
			return Exit{Status: Rejected, Summary: refusal}, err
		}

		// A stage that has produced its plan or artifact needs no final message.
		missing, produced := s.missing(c.stage, reply), c.stage.produces() && !c.stage.ClaimTask && !c.retry
		switch stopped := len(reply.Calls) == 0; {
		case missing == "" && (stopped || produced):
			return s.completed(c.stage, reply.Text)
		case stopped && reminded:
			return Exit{Status: Blocked, Summary: "the model stopped without " + missing}, nil
		case stopped:
			reminded = true
			c.messages = append(c.messages, llm.Message{Role: llm.User, Text: "This stage cannot end without " + missing + ". Do that now."})
		}
	}
	return Exit{Status: Blocked, Summary: fmt.Sprintf("the model had not finished after max_turns, %d", c.stage.MaxTurns)}, nil
}

// callTools runs a reply's calls in order. It stops at a refusal at a gate.
func (s *session) callTools(ctx context.Context, c *conversation, at run.Step, reply Reply) (refusal string, err error) {
	c.spare, c.retry = c.roomForOutputs(), false
	for i, call := range reply.Calls {
		result, err := s.call(ctx, c, at+run.Step(fmt.Sprintf("/call/%d", i+1)), call, reply.Model)
		if err != nil || result.Refused {
			return result.Feedback, err
		}
		c.messages = append(c.messages, llm.Message{Role: llm.ToolOutput, Text: result.Output, Answers: call})
		c.spare -= max(0, llm.Tokens(result.Output)-callTokens/2)
		c.retry = c.retry || !result.OK && (result.Tool == TaskDecompose || result.Tool == EmitArtifact)
	}
	return "", nil
}

// missing is what the stage has yet to do before it can complete.
func (s *session) missing(stage Stage, last Reply) string {
	var missing []string
	visit := s.state.visit()
	if stage.RequireTasks && !visit.Planned {
		missing = append(missing, "a successful task_decompose")
	}
	if stage.Artifact != "" && visit.Artifact == "" {
		missing = append(missing, "a valid emit_artifact")
	}
	switch lost, wrote := s.state.lost, s.state.wrote; {
	// Other lost writes are named to the reviewer. A malformed one has no path to name.
	case lost != nil && (!wrote || lost.Malformed):
		missing = append(missing, "a successful file_write")
	// A task may need no change, but silence does not say so.
	case !wrote && !stage.produces() && strings.TrimSpace(last.Text) == "":
		missing = append(missing, "a reply in words")
	}
	return strings.Join(missing, " and ")
}

func (s *session) completed(stage Stage, summary string) (Exit, error) {
	exit := Exit{Status: Completed, Summary: strings.TrimSpace(summary)}
	if !stage.Review {
		return exit, nil
	}
	var review struct {
		Approved bool
		Summary  string
		Issues   []string
	}
	// The artifact that the visit emitted is the newest.
	err := json.Unmarshal(s.state.Artifacts[len(s.state.Artifacts)-1].Content, &review)
	exit.Review = &Review{Approved: review.Approved, Summary: review.Summary, Issues: review.Issues}
	return exit, err
}

func (s *session) ask(ctx context.Context, c *conversation, at run.Step) (Reply, run.Usage, error) {
	var dropped int
	answer, err := modelstep.Ask(ctx, s.Models, s.journal, modelstep.Step{
		Name: at, Run: s.claim.Header, Speaker: string(c.stage.ID), Model: c.model,
		Temperature: s.spec.Temperature, Seed: run.Random(s.spec.Seed, at).Int32(),
		Prompt: func(room int) (prompt llm.Prompt, err error) {
			prompt, dropped, err = c.prompt(room)
			if need, left := prompt.Tokens()+c.model.MaxOutputTokens, s.remaining(at); err == nil && need > left {
				return prompt, fmt.Errorf("%w: its next call may take %d tokens, and %d of %d are left", errBudget, need, max(0, left), s.spec.Graph.TokenBudget)
			}
			return prompt, err
		},
		Accept: func(string) error { return nil },
		Budget: modelstep.NewBudget(s.spec.Graph.TokenBudget, s.spec.Graph.TokenBudget-s.remaining(at), nil, 0),
	})
	if failure, failed := errors.AsType[llm.Failure](err); failed {
		err = fmt.Errorf("stage %s failed: %w", c.stage.ID, failure)
	}
	reply := Reply{
		Model: answer.Model.String(), Simulated: answer.Simulated, Text: answer.Text, Calls: answer.Calls, Thought: answer.Thought, Dropped: dropped,
	}
	return reply, modelstep.Usage(answer.Bill), err
}

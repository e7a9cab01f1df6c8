package simulated_test

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/simulated"
)

const review = `{"type": "object", "required": ["summary", "approved"], "properties": {
	"summary": {"type": "string"}, "issues": {"type": "array", "items": {"type": "string"}}, "approved": {"type": "boolean"}}}`

// play runs a stage to its closing sentence, and returns the calls by name. The
// workspace holds the files that are listed.
func play(t *testing.T, opening, listed string, tools ...string) map[string]gjson.Result {
	t.Helper()
	prompt := llm.Prompt{Messages: []llm.Message{{Role: llm.User, Text: opening + "\n" + llm.Fence("question", question)}}}
	for _, name := range tools {
		prompt.Tools = append(prompt.Tools, llm.Tool{Name: name, Schema: json.RawMessage(review)})
	}
	calls := map[string]gjson.Result{}
	synctest.Test(t, func(t *testing.T) {
		client := llm.NewClient(map[string]llm.Provider{"demo": simulated.New()}, llm.Policy{Timeout: time.Minute})
		for range len(tools) + 1 {
			start := time.Now()
			answer, err := client.Ask(t.Context(), llm.Call{
				Model:  llm.Model{Provider: "demo", ContextTokens: 8000, MaxOutputTokens: 1000},
				Prompt: prompt, Halt: t.Context(), Accept: func(string) error { return nil },
			})
			require.NoError(t, err)
			assert.True(t, answer.Simulated)
			assert.Greater(t, time.Since(start), time.Second/2)
			if len(answer.Calls) == 0 {
				assert.Contains(t, answer.Text, "no model")
				return
			}
			call := answer.Calls[0]
			assert.Empty(t, call.Fault)
			assert.False(t, call.Salvaged)
			calls[call.Name] = gjson.ParseBytes(call.Arguments)
			prompt.Messages = append(prompt.Messages,
				llm.Message{Role: llm.Assistant, Calls: answer.Calls}, llm.Message{Role: llm.ToolOutput, Text: listed, Answers: call})
		}
		t.Error("the stage did not end")
	})
	return calls
}

func TestEachPlannedTaskGetsANoteThatNoModelWrote(t *testing.T) {
	t.Parallel()
	tasks := play(t, "", "", "file_list", "task_decompose")["task_decompose"].Get("tasks").Array()
	require.Len(t, tasks, 2)
	assert.Equal(t, tasks[0].Get("id").Str, tasks[1].Get("depends_on.0").Str)
	for _, task := range tasks {
		path := task.Get("affected_paths.0").Str
		assert.True(t, strings.HasPrefix(path, "simulated/should-we-move"), path)

		calls := play(t, "Its paths: "+path, "README.md", "file_list", "file_read", "file_write")
		assert.Equal(t, path, calls["file_write"].Get("path").Str)
		assert.Contains(t, calls["file_write"].Get("content").Str, "No model wrote this")
		assert.NotContains(t, calls, "file_read")

		calls = play(t, "Its paths: "+path, path, "file_list", "file_read", "file_write")
		assert.Equal(t, path, calls["file_read"].Get("path").Str, "a note that is there is read first")
		assert.Contains(t, calls, "file_write")
	}
}

func TestARealTaskGetsNoMadeUpText(t *testing.T) {
	t.Parallel()
	assert.Empty(t, play(t, "Its paths: README.md", "", "file_read", "file_write"))
}

func TestAReviewApprovesAndSaysThatNothingWasChecked(t *testing.T) {
	t.Parallel()
	artifact := play(t, "", "", "emit_artifact")["emit_artifact"]
	assert.True(t, artifact.Get("approved").Bool())
	assert.Empty(t, artifact.Get("issues").Array())
	assert.Contains(t, artifact.Get("summary").Str, "no model read or checked")
}

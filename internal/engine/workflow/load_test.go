package workflow_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
)

const plan = `id = "mine"
token_budget = 1000

[[stages]]
id = "planner"
prompt = "p.md"
tools = ["task_decompose"]

[[transitions]]
name = "planned"
from = "planner"
to = "done"
when = "tasks_ready"
`

func TestAWorkflowLoadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want, err := workflow.Load(folder(files{"a.toml": plan, "p.md": "Plan.\nWell."}))
	require.NoError(t, err)
	assert.Equal(t, "Plan.\nWell.", want["mine"].Stages[0].Prompt)

	saved := strings.NewReplacer("\n", "\r\n", `"mine"`, `"Mine"`, "tasks_ready", "Tasks_Ready", "task_decompose", "TASK_DECOMPOSE", `"done"`, `"Done"`)
	got, err := workflow.Load(folder(files{"A.TOML": "\ufeff" + saved.Replace(plan), "p.md": "\ufeffPlan.\r\nWell.\r\n", ".a.toml": "junk"}))

	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAFaultyWorkflowIsNamedByFileAndField(t *testing.T) {
	t.Parallel()
	const tools = `tools = ["task_decompose"]`
	for _, tc := range []struct{ old, new, want string }{
		{"token_budget", "budget", `a.toml:2: unknown key "budget"`},
		{"1000", `"many"`, "a.toml:2:"},
		{"1000", "0", "token_budget"},
		{"p.md", "none.md", "stage planner: prompt"},
		{"p.md", "../p.md", "stage planner: prompt"},
		{"p.md", "blank.md", "stage planner: prompt: the file is empty"},
		{tools, `tools = ["file_read", "File_Read"]`, "file_read is named twice"},
		{"task_decompose", "shell", "stage planner: tools"},
		{tools, "max_visits = 1000", "max_visits is from 1 to 100"},
		{tools, "require_task_decompose = true", "needs the tool task_decompose"},
		{tools, `tools = ["propose_scope"]`, "needs claimTask"},
		{tools, "tools = ['emit_artifact']\nartifact = 'a'\nschema = 'p.md'", "stage planner: schema"},
		{tools, `council = "code-review"`, "a council needs review = true"},
		{"tasks_ready", "sometimes", "always_true"},
		{"tasks_ready", "artifact_validated", "planner has no artifact"},
		{"tasks_ready", "stage_blocked", "cannot lead to done"},
		{`to = "done"`, `to = "nowhere"`, "transition planned: to"},
		{`to = "done"`, `to = "planner"`, "no transition leads from it to done"},
		{"[[transitions]]", "[[stages]]\nid = 'lost'\nprompt = 'p.md'\n[[transitions]]", "stage lost: no transition leads to it"},
	} {
		_, err := workflow.Load(folder(files{"a.toml": strings.Replace(plan, tc.old, tc.new, 1), "p.md": "Plan.", "blank.md": "\r\n"}))
		require.ErrorContains(t, err, tc.want)
		require.ErrorContains(t, err, "a.toml")
	}
	_, err := workflow.Load(folder(files{"a.toml": plan, "b.toml": plan, "p.md": "Plan."}))
	require.ErrorContains(t, err, `b.toml: id: "mine" is taken`)
}

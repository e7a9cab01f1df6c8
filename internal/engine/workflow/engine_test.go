package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

func TestAPlannerThatSkipsTheDecompositionIsBlocked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "task_planning", script{"planner": {say("First do A, then B."), say("That is the plan.")}}, nil)

	_, err := f.run()

	require.ErrorContains(t, err, "stage planner ended blocked: the model stopped without a successful task_decompose")
	assert.Equal(t, workflow.Blocked, f.state().Visits[0].Status)
	assert.Contains(t, f.server.Calls()[1].Text(), "cannot end without a successful task_decompose")
}

func TestAFaultyPlanIsRefusedWholeAndTheModelToldWhy(t *testing.T) {
	t.Parallel()
	task := func(id, more string) string {
		return fmt.Sprintf(`{"id":%q,"title":"T","affected_paths":["a"]%s}`, id, more)
	}
	plan := workflowtest.Plan
	f := newFixture(t, "task_planning", script{"planner": {
		plan(task("a", `,"depends_on":["b"]`), task("b", `,"depends_on":["a"]`), task("c", "")),
		plan(task("a", `,"depends_on":["z"]`)),
		plan(task("a", ""), task("a", "")),
		plan(`{"id":"a","title":"T","affected_paths":["../up"]}`),
		plan(`{"id":"a","title":"T"}`),
		plan(task("a", `,"depends_on":["b"]`), task("b", "")),
	}}, nil)

	assert.Equal(t, 2, f.complete().Tasks)

	told := f.told("planner")
	for i, want := range []string{"cycle, so these tasks could never start: a, b.", `depends on "z"`, "taken", "not a path inside", "affected_paths"} {
		assert.Contains(t, told[i], want)
	}
}

func TestTasksAreClaimedInTheOrderOfTheirDependenciesAndLeadThePrompt(t *testing.T) {
	t.Parallel()
	s := workflowtest.Pipeline(
		`{"id":"docs","title":"Document it","depends_on":["code"],"affected_paths":["docs"]}`,
		`{"id":"code","title":"Write it","affected_paths":["src"]}`)
	s["implementer"] = turns{done}
	f := newFixture(t, "role_pipeline", s, files{".delibera/project.toml": "\ufeffnotes = 'Use tabs.'\r\n"})

	f.complete()

	var visits []string
	for _, call := range f.server.Calls() {
		visit, _ := workflowtest.Place(call)
		visits = append(visits, visit)
		assert.Contains(t, call.Text(), "Use tabs.")
	}
	assert.Equal(t, []string{"analyst", "architect", "decomposer", "implementer code", "reviewer code", "implementer docs", "reviewer docs"}, visits)
	assert.Len(t, f.log.Of(workflow.TypeClaim), 2)
}

func TestAnArtifactThatBreaksItsSchemaIsSentBackWithTheFault(t *testing.T) {
	t.Parallel()
	s := workflowtest.Pipeline(oneTask)
	s["analyst"] = append(turns{workflowtest.Call("emit_artifact", `{"summary":"S"}`)}, s["analyst"]...)
	s["implementer"] = turns{done}
	f := newFixture(t, "role_pipeline", s, nil)

	f.complete()

	assert.Contains(t, f.told("analyst")[0], "missing property 'requirements'")
	assert.Contains(t, string(f.state().Artifacts[0].Content), "It greets.")
}

func TestAReviewSeesTheWholeDiffAndItsLoopIsBounded(t *testing.T) {
	t.Parallel()
	s := workflowtest.Pipeline(oneTask)
	s["implementer"] = turns{read("src/a.txt"), write("src/a.txt", "new\n"), done}
	s["reviewer"] = turns{workflowtest.Review(false, "It has no test.")}
	f := newFixture(t, "role_pipeline", s, files{"src/a.txt": "old\n"})

	_, err := f.run()

	require.ErrorContains(t, err, "task t1 is unfinished after 3 visits to implementer, its max_visits")
	assert.NotContains(t, err.Error(), "It has no test.", "an error goes to the worker's log, and a review may quote the code")
	calls := f.server.Calls()
	assert.Contains(t, calls[len(calls)-1].Text(), "-old\n+new\n", "the third review still compares with the first text")
	assert.Contains(t, calls[len(calls)-2].Text(), "It has no test.")
}

func TestATaskWhoseEveryWriteWasDeniedIsNotDone(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("elsewhere.txt", "x"), done, done)

	_, err := f.run()

	require.ErrorContains(t, err, "without a successful file_write")
	assert.Equal(t, workflow.TaskClaimed, f.state().Tasks[0].Status)
}

func TestASessionStopsBeforeACallThatItsBudgetCannotCover(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, done)
	f.spec.Graph.TokenBudget = 2000

	_, err := f.run()

	require.ErrorContains(t, err, "token budget is spent")
	spent := 0
	for _, e := range f.log.All() {
		spent += e.Usage.InputTokens + e.Usage.OutputTokens
	}
	assert.Positive(t, spent)
	assert.LessOrEqual(t, spent, 2000)
}

func TestRepeatsOfAFailedCallStayWithinASessionsBudget(t *testing.T) {
	t.Parallel()
	timedOut := llmtest.Response{Status: http.StatusGatewayTimeout, Error: "upstream timed out"}
	f := implementing(t, nil, timedOut)
	spent := func() (tokens int) {
		for _, e := range f.log.All() {
			tokens += e.Usage.InputTokens + e.Usage.OutputTokens
		}
		return tokens
	}
	_, err := f.run()
	require.ErrorContains(t, err, "504")
	budget := spent() - 1

	f = implementing(t, nil, timedOut)
	f.spec.Graph.TokenBudget = budget
	_, err = f.run()

	require.ErrorContains(t, err, "budget")
	assert.LessOrEqual(t, spent(), budget)
}

func TestALongConversationIsFittedAndKeepsItsTaskFirst(t *testing.T) {
	t.Parallel()
	const window = 6000
	long := strings.Repeat("a line of the file\n", 200)
	var replies turns
	for range 12 {
		replies = append(replies, read("src/long.txt"))
	}
	f := implementing(t, files{"src/long.txt": long}, append(replies, done)...)
	f.seat(window)

	f.complete()

	for _, call := range f.server.Calls() {
		assert.Less(t, llm.Prompt{System: call.System, Messages: call.Messages, Tools: call.Tools}.Tokens(), window)
	}
	told := f.told("implementer t1")
	assert.Contains(t, told[0], "dropped to fit")
	assert.Contains(t, told[len(told)-1], long)
}

func TestAToolHeavyStageGoesToTheBestModelThatIsHealthy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "task_planning", script{"planner": {workflowtest.Plan(oneTask)}}, nil)
	narrow, best, next := f.spec.Models["planner"], f.spec.Models["planner"], f.spec.Models["planner"]
	narrow.Name, narrow.Tools, narrow.ContextTokens = "narrow", 1, 1500
	best.Name, best.Tools, next.Name, next.Tools = "best", 0.9, "next", 0.6
	f.spec.ToolModels = []llm.Model{narrow, best, next}
	f.engine.Check = func(_ context.Context, m llm.Model) error {
		return map[string]error{"best": errors.New("it is down")}[m.Name]
	}

	f.complete()

	route, err := run.Decode[workflow.Route](f.log.Of(workflow.TypeRoute)[0])
	require.NoError(t, err)
	assert.Equal(t, "test/next", route.Model)
	require.Len(t, route.PassedOver, 2)
	assert.Contains(t, route.PassedOver[0], "test/narrow: no room")
	assert.Equal(t, "test/best: it is down", route.PassedOver[1])
	assert.Equal(t, "next", f.server.Calls()[0].Model)
}

package e2e_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

func TestAReviewPostedToOneNodeStreamsFromAnother(t *testing.T) {
	t.Parallel()
	diff := testenv.ReadFile(t, "testdata/change.diff") // a commit of this repository
	roundTwo := make(chan struct{})
	model := llmtest.NewServer(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		if ask.Role == "QA" {
			reply.Vote = "RequestChanges"
		}
		response := reply.Response()
		if ask.Round == 2 {
			response.WaitFor = roundTwo
		}
		return response
	}))
	env := installation(t, model).With(testenv.Env{"DELIBERA_WORKER_CONCURRENCY": "1"})
	one, other := startAPI(t, env), startAPI(t, env)
	body := apptest.JSON(t, api.CreateDebate{TemplateID: "code-review", Options: api.Options{EarlyStop: new(false)}, DebateInput: api.DebateInput{
		Question: "Is this safe to merge?", InputData: json.RawMessage(apptest.JSON(t, map[string]string{"diff": diff})),
	}})
	id, second := one.Create(body).DebateID, one.Create(body).DebateID

	before := other.Stream(id)
	binaries.StartWorker(t, env)
	binaries.StartWorker(t, env)
	first := before.Next()
	other.Stream(second).Next() // with one slot each, both workers are now busy
	during, resumed := other.Stream(id), one.With("Last-Event-ID", string(first.ID)).Stream(id)
	close(roundTwo)

	events := append([]api.Event{first}, before.Rest()...)
	require.Equal(t, []api.EventName{api.EventRound, api.EventRound, api.EventRound, api.EventCompleted}, apptest.Names(events))
	for i, event := range events[:3] {
		assert.Equal(t, i+1, apptest.Data[debate.Round](t, event).RoundNumber)
	}
	assert.Equal(t, events, during.Rest())
	assert.Equal(t, events[1:], resumed.Rest())
	assert.Equal(t, events, other.Stream(id).Rest())
	assert.Equal(t, "Merge", apptest.Data[api.Completed](t, events[3]).Result.Recommendation)
	assert.Equal(t, run.Completed, other.Await(second).Status)
	assert.Contains(t, model.Calls()[0].Text(), diff[:len(diff)-1])
}

// reviewOwnCommit has the command review a commit of this repository, on an API
// node and a worker of their own.
func reviewOwnCommit(t *testing.T, env testenv.Env) (api.Debate, error) {
	t.Helper()
	node := startAPI(t, env)
	binaries.StartWorker(t, env)
	p := testenv.Run(t, binaries.CLI, nil, "review", "--server", node.URL, "testdata/change.diff")
	p.Timeout = 10 * testenv.Patience // a real model is slow on a busy machine
	exit := p.Wait()
	debates := apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK)
	require.Len(t, debates, 1)
	require.Equal(t, run.Completed, debates[0].Status, debates[0].ErrorMessage)
	return debates[0], exit
}

func TestACleanReviewTakesSixCallsAndFiveCopiesOfItsInput(t *testing.T) {
	t.Parallel()
	diff := testenv.ReadFile(t, "testdata/change.diff")
	model := llmtest.NewServer(t, debatetest.Agree)

	d, exit := reviewOwnCommit(t, installation(t, model))

	require.NoError(t, exit)
	copies := 0
	for _, call := range model.Calls() {
		copies += strings.Count(call.Text(), strings.TrimSpace(diff))
	}
	assert.Len(t, model.Calls(), 6)
	assert.Equal(t, 5, copies)
	assert.Positive(t, d.TokenStats.SavedByCompression)
}

func TestAReviewRunsOnRealOllama(t *testing.T) {
	t.Parallel()
	d, exit := reviewOwnCommit(t, testenv.Env{
		"DELIBERA_REDIS_URL": storetest.Redis(t).URL, "DELIBERA_PROVIDER_URL": llmtest.Ollama(t), "DELIBERA_MODEL": llmtest.TinyModel,
		"DELIBERA_OUTPUT_DIR": "",
	})

	// The model writes gibberish, so the verdict may be anything that keeps the rules.
	assert.False(t, d.Verdict.Degraded, d.Verdict.DegradedBecause)
	assert.True(t, d.Verdict.Coverage.Complete)
	assert.Equal(t, d.Verdict.Disposition == council.Approving, exit == nil)
	for _, f := range d.Verdict.Findings {
		assert.False(t, exit == nil && f.Status == council.Open && f.Severity == council.Blocker)
	}
}

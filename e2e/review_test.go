package e2e_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/e2e/stack"
	"delibera/internal/api"
	"delibera/internal/app/apptest"
	"delibera/internal/debate"
	"delibera/internal/debate/debatetest"
	"delibera/internal/llm/llmtest"
	"delibera/internal/run"
)

func TestAReviewPostedToOneNodeStreamsFromAnother(t *testing.T) {
	t.Parallel()
	diff, err := os.ReadFile("testdata/change.diff") // a commit of this repository
	require.NoError(t, err)
	roundTwo := make(chan struct{})
	model := llmtest.NewServer(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		if ask.Role == "QA" {
			reply.Vote = "RequestChanges"
		}
		response := reply.Response()
		if ask.Round == 2 {
			response.Hold = roundTwo
		}
		return response
	}))
	env := installation(t, model).With(stack.Env{"DELIBERA_WORKER_CONCURRENCY": "1"})
	one, other := startAPI(t, env), startAPI(t, env)
	body := apptest.JSON(t, api.CreateDebate{TemplateID: "code-review", Options: api.Options{EarlyStop: new(false)}, Matter: api.Matter{
		Question: "Is this safe to merge?", InputData: json.RawMessage(apptest.JSON(t, map[string]string{"diff": string(diff)})),
	}})
	id, second := one.Create(body).DebateID, one.Create(body).DebateID

	before := other.Stream(id)
	startWorker(t, env)
	startWorker(t, env)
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
	assert.Contains(t, model.Calls()[0].Text(), string(diff[:len(diff)-1]))
}

package blackbox_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
)

func TestWordsReachAViewerOnAnotherNodeAndEachAttemptStartsAfresh(t *testing.T) {
	t.Parallel()
	const words = "Tabs, \"of course\".\nÉ 😀"
	heard := make(chan struct{})
	responses := make(chan llmtest.Response, 3)
	responses <- llmtest.Response{Status: http.StatusBadRequest, Error: "prompt is too long: 9 tokens > 8 maximum"}
	responses <- llmtest.Response{Text: fmt.Sprintf(`<think>{"argument":"A draft."}</think>{"argument":%q,"findings":7}`, words)}
	responses <- llmtest.Response{Text: `{"argument":"Spaces."}`, WaitFor: heard}
	cluster, creator := apptest.Start(t, func(llmtest.Call) llmtest.Response { return <-responses })
	watcher := cluster.API()

	reply := creator.Post("/scenarios/async", `{"question":"Tabs?","maxRounds":1,"members":[{"role":"A"}]}`)
	path := apptest.Path(apptest.As[api.Debate](reply, http.StatusAccepted).DebateID) + "/stream"
	live, quiet := watcher.StreamAt(path+"?detail=tokens"), watcher.StreamAt(path)

	var text string
	for len(text) < len(words) {
		event := live.Next()
		assert.Equal(t, api.EventDelta, event.Name)
		assert.Empty(t, event.ID)
		delta := apptest.Data[run.Delta](t, event)
		assert.Equal(t, run.Delta{Round: 1, Speaker: "A", Attempt: 2, Text: delta.Text}, delta)
		text += delta.Text
	}
	assert.Equal(t, words, text)
	close(heard)

	rest := live.Rest()
	for len(rest) > 0 && rest[0].Name == api.EventDelta {
		assert.Equal(t, 3, apptest.Data[run.Delta](t, rest[0]).Attempt)
		rest = rest[1:]
	}
	assert.Equal(t, []api.EventName{api.EventTurn, api.EventRound, api.EventCompleted}, apptest.Names(rest))
	assert.Equal(t, []api.EventName{api.EventRound, api.EventCompleted}, apptest.Names(quiet.Rest()))
}

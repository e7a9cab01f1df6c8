package blackbox_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func TestAFinishedDebateReadsTheSameOnEveryRoute(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		response := debatetest.Agree(call)
		response.Usage = llm.Usage{InputTokens: 100, OutputTokens: 7}
		return response
	})

	reply := node.Post("/debates", question)

	d := apptest.As[api.Debate](reply, http.StatusCreated)
	require.Equal(t, run.Completed, d.Status)
	assert.Equal(t, "general", d.TemplateID)
	assert.Equal(t, "Tabs or spaces?", d.Label)
	assert.Contains(t, d.FinalVerdict, "The council's answer.")
	assert.Equal(t, d.CompletedAt.Sub(d.CreatedAt).Milliseconds(), *d.DurationMs)
	assert.WithinDuration(t, d.CompletedAt.Add(24*time.Hour), d.ExpiresAt, time.Minute)
	assert.Len(t, cluster.Model.Calls(), callsPerDebate)
	assert.Equal(t, 100*callsPerDebate, d.TokenStats.TotalInputTokens)
	assert.Equal(t, 107*callsPerDebate, d.TokenStats.TotalTokens)
	assert.NotContains(t, reply.Body, ":null")

	assert.JSONEq(t, reply.Body, node.Get(reply.Header.Get("Location")).Body)
	assert.JSONEq(t, "["+reply.Body+"]", node.Get("/debates").Body)
	assert.Equal(t, *d.Verdict, apptest.As[council.Verdict](node.Get(d.ResultURL), http.StatusOK))
	events := node.StreamAt(d.StreamURL).Rest()
	require.Equal(t, twoRoundsAndAVerdict(), apptest.Names(events))
	assert.JSONEq(t, "["+string(events[0].Data)+","+string(events[1].Data)+"]", node.Get(apptest.Path(d.DebateID)+"/rounds").Body)
	ending := apptest.Data[api.Completed](t, events[2])
	assert.Equal(t, d.FinalVerdict, ending.Verdict)
	assert.Equal(t, *d.Verdict, ending.Result)

	export := node.Get(apptest.Path(d.DebateID) + "/export/markdown")
	assert.Equal(t, "text/markdown; charset=utf-8", export.Header.Get("Content-Type"))
	assert.Contains(t, export.Header.Get("Content-Disposition"), "attachment")
	for _, message := range apptest.Data[debate.Round](t, events[1]).Messages {
		assert.Contains(t, export.Body, message.Content)
	}
}

func TestAQueuedDebateHasALocationAndNoResultYet(t *testing.T) {
	t.Parallel()
	node := idle(t)

	reply := node.Post("/debates/async", question)

	d := apptest.As[api.Debate](reply, http.StatusAccepted)
	url := node.URL + "/api/v1" + apptest.Path(d.DebateID)
	assert.Equal(t, run.Pending, d.Status)
	assert.Equal(t, []string{url, url + "/stream", url + "/result"}, []string{reply.Header.Get("Location"), d.StreamURL, d.ResultURL})
	assert.NotContains(t, reply.Body, "completedAt")
	assert.Contains(t, node.Get(d.ResultURL).Problem(http.StatusConflict).Detail, "Pending")
	assert.JSONEq(t, "[]", node.Get(url+"/rounds").Body)
}

func TestADebateGoesOnWhenItsCallerWaitsNoLonger(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(1)
	_, node := apptest.Start(t, pause.Respond)

	d := apptest.As[api.Debate](node.With("Prefer", "wait=1").Post("/debates", question), http.StatusAccepted)

	pause.Resume()
	assert.Equal(t, run.Completed, node.Await(d.DebateID).Status)
}

func TestADebateGoesOnWhenItsCallerHangsUp(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(1)
	_, node := apptest.Start(t, pause.Respond)
	conn := dial(t, node.URL, "POST /api/v1/debates", len(question))
	_, err := conn.Write([]byte(question))
	require.NoError(t, err)
	pause.Await(t, seats)

	require.NoError(t, conn.Close())

	testenv.Until(t, "the request has ended", func() bool { return node.Logs.Has(`"route":"/api/v1/debates"`) })
	pause.Resume()
	ids, _ := list(node.Client, "")
	require.Len(t, ids, 1)
	assert.Equal(t, run.Completed, node.Await(ids[0]).Status)
}

func TestAFailedDebateIsA502ThatNamesIt(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, func(llmtest.Call) llmtest.Response {
		return llmtest.Response{Status: http.StatusBadRequest, Error: "prompt refused"}
	})

	problem := node.Post("/debates", question).Problem(http.StatusBadGateway)

	assert.Contains(t, problem.Detail, "prompt refused")
	d := node.Debate(problem.DebateID)
	assert.Equal(t, run.Failed, d.Status)
	assert.Nil(t, d.Verdict)
	assert.Empty(t, d.FinalVerdict)
	node.Get(d.ResultURL).Problem(http.StatusConflict)
	events := node.Stream(d.DebateID).Rest()
	require.Equal(t, []api.EventName{api.EventError}, apptest.Names(events))
	assert.Equal(t, api.Failed{DebateID: d.DebateID, Status: run.Failed, Error: d.ErrorMessage}, apptest.Data[api.Failed](t, events[0]))
}

func TestListsAreFilteredBeforeTheyArePaged(t *testing.T) {
	t.Parallel()
	node := idle(t)
	var made []run.ID
	for _, template := range []string{"code-review", "general", "code-review", "general", "code-review"} {
		made = append(made, node.Create(`{"question": "Q", "templateId": "`+template+`"}`).DebateID)
	}
	node.Delete(apptest.Path(made[2]))

	for query, want := range map[string]struct {
		ids   []run.ID
		total string
	}{
		"":                   {[]run.ID{made[4], made[3], made[2], made[1], made[0]}, "5"},
		"?pageSize=2&page=2": {[]run.ID{made[2], made[1]}, "5"},
		"?page=9":            {nil, "5"},
		"?templateId=code-review&pageSize=2&page=2": {[]run.ID{made[0]}, "3"},
		"?TEMPLATEID=Code-Review&Status=pending":    {[]run.ID{made[4], made[0]}, "2"},
		"?status=Cancelled&templateId=":             {[]run.ID{made[2]}, "1"},
		"?templateId=retired":                       {nil, "0"},
	} {
		ids, total := list(node.Client, query)
		assert.Equal(t, want.ids, ids, query)
		assert.Equal(t, want.total, total, query)
	}
	assert.JSONEq(t, "[]", node.Get("/debates?page=9").Body)
}

func TestTwentyRoundsArePagedOldestFirst(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	d := complete(t, node.Client, withOptions(`{"maxRounds": 20}`))

	reply := node.Get(apptest.Path(d.DebateID) + "/rounds?page=7&pageSize=3")

	rounds := apptest.As[[]debate.Round](reply, http.StatusOK)
	require.Len(t, rounds, 2)
	assert.Equal(t, "20", reply.Header.Get("X-Total-Count"))
	assert.Equal(t, []int{19, 20}, []int{rounds[0].RoundNumber, rounds[1].RoundNumber})
	assert.Equal(t, []bool{false, true}, []bool{rounds[0].IsFinal, rounds[1].IsFinal})
}

func TestOptionsAndInputReachTheModel(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)

	d := complete(t, node.Client, `{"templateId": "risk-committee", "question": "Q",
		"inputData": {"budget": 1200, "plan": "step one\nstep two"}, "knowledgeText": "Policy seven applies.",
		"options": {"maxRounds": 1, "temperature": 0, "votingStrategy": "weighted", "memberWeights": {"architect": 10},
			"models": {"Architect": {"model": "larger"}}}}`)

	assert.InDelta(t, 15, d.Voting.Tally[0].Score, 0)
	for _, call := range cluster.Model.Calls() {
		ask := debatetest.Parse(call)
		assert.Equal(t, ask.Role == "Architect", call.Model == "larger", ask.Role)
		if ask.Round > 0 {
			assert.Equal(t, new(0.0), call.Temperature)
			for _, text := range []string{"1200", "step one\nstep two", "Policy seven applies."} {
				assert.Contains(t, call.Text(), text)
			}
		}
	}
}

func TestEveryTemplateIsListedAndReachesAVerdict(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)

	var ids []string
	for _, template := range apptest.As[[]api.Template](node.Get("/templates"), http.StatusOK) {
		ids = append(ids, template.TemplateID)
		assert.Equal(t, template, apptest.As[api.Template](node.Get("/templates/"+strings.ToUpper(template.TemplateID)), http.StatusOK))
		d := complete(t, node.Client, `{"question": "Q", "options": {"maxRounds": 1}, "templateId": "`+template.TemplateID+`"}`)
		assert.Equal(t, template.VotingStrategy, d.Voting.Strategy)
		assert.Equal(t, len(template.MemberRoles), d.Voting.TotalVotes)
	}

	assert.Subset(t, ids, []string{
		"architecture-decision", "code-review", "general", "legal-contract-review", "requirements-review", "risk-committee",
	})
	assert.Contains(t, node.Get("/templates/nope").Problem(http.StatusNotFound).Detail, "code-review")
}

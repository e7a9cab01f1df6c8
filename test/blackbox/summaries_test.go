package blackbox_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

// longSession runs a session to its end with no API node watching. Each of its tasks takes ten turns.
func longSession(t *testing.T, tasks int) (*apptest.Cluster, *redis.Client, run.ID) {
	db, onRedis := realRedis(t)
	var plan []string
	for i := range tasks {
		plan = append(plan, fmt.Sprintf(`{"id":"t%d","title":"Greet","affected_paths":["greet.go"]}`, i))
	}
	script := workflowtest.Pipeline(plan...)
	for i := range 4 {
		script["implementer"] = append(script["implementer"],
			workflowtest.Read("greet.go"), workflowtest.Write("greet.go", strings.Repeat(fmt.Sprintln("// Hello", i), 100)))
	}
	script["implementer"] = append(script["implementer"], workflowtest.Say("Done."))
	_, on := workspaceOf(t, workflowtest.Files{"greet.go": "package greet\n"})
	cluster := apptest.New(t, script.Respond, on, onRedis, func(c *config.Config) { c.StateTTL = time.Hour })
	node, worker := cluster.API(), cluster.Worker()
	id := node.CreateSession(pipelineSession).SessionID
	node.Stop()
	testenv.Until(t, "the session ends", func() bool { return worker.Logs.Has("run completed") || worker.Logs.Has("run failed") })
	worker.Stop()
	return cluster, db, id
}

// sentByRedis is how many bytes Redis sends while fn runs.
func sentByRedis(t *testing.T, db *redis.Client, fn func()) int {
	require.NoError(t, db.ConfigResetStat(t.Context()).Err())
	fn()
	sent, err := strconv.Atoi(db.InfoMap(t.Context(), "stats").Item("Stats", "total_net_output_bytes"))
	require.NoError(t, err)
	return sent
}

func TestShowingASessionReadsItsSummaryAndNotItsLog(t *testing.T) {
	t.Parallel()
	cluster, db, id := longSession(t, 20)
	node, summary := cluster.API(), "delibera:summary:"+string(id)
	var shown apptest.Reply
	show := func() { shown = node.Get(apptest.SessionPath(id)) }
	const overhead = 16 << 10 // the state, the last two entries, and the node's own traffic

	sent := sentByRedis(t, db, show)

	session, first := apptest.As[api.Session](shown, http.StatusOK), shown.Body
	require.Equal(t, run.Completed, session.Status, session.ErrorMessage)
	require.Len(t, session.Tasks, 20)
	assert.Equal(t, session.Digest, run.Digest(session.State), "the summary is what the worker had")
	assert.Less(t, sent, len(first)+overhead)
	assert.InDelta(t, time.Hour, db.PTTL(t.Context(), summary).Val(), float64(time.Minute))

	for _, lose := range []func() error{
		func() error { return db.Del(t.Context(), summary).Err() },
		func() error {
			return db.Set(t.Context(), summary, `{"format": 99, "entries": 1, "state": {}}`, 0).Err()
		},
		func() error {
			return db.Set(t.Context(), summary, `{"format": 1, "entries": 9999, "state": {}}`, 0).Err()
		},
	} {
		require.NoError(t, lose())
		assert.Greater(t, sentByRedis(t, db, show), 10*len(first), "the whole log is read once")
		assert.Equal(t, first, shown.Body)
		assert.Less(t, sentByRedis(t, db, show), len(first)+overhead)
		assert.Equal(t, first, shown.Body)
	}
}

func TestASessionIsShownAsItsLogStandsAtEveryTurn(t *testing.T) {
	t.Parallel()
	script := workflowtest.Pipeline(greetTask)
	script["implementer"] = []llmtest.Response{
		workflowtest.Write("greet.go", "package greet\n"), workflowtest.Write("denied.go", "package denied\n"),
		workflowtest.Read("greet.go"), workflowtest.Write("greet.go", "package hello\n"), workflowtest.Say("Done."),
	}
	calls := make(chan chan struct{}, 1)
	_, on := workspaceOf(t, nil)
	_, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		response, answer := script.Respond(call), make(chan struct{})
		response.WaitFor = answer
		calls <- answer
		return response
	}, on)
	path := apptest.SessionPath(node.CreateSession(pipelineSession).SessionID)

	for range 3 + len(script["implementer"]) + 1 {
		testenv.Until(t, "a model is called", func() bool { return len(calls) > 0 })
		want, err := workflow.Read(apptest.As[api.Log](node.Get(path+"/events?pageSize=100"), http.StatusOK).Entries)
		require.NoError(t, err)
		assert.JSONEq(t, apptest.JSON(t, want), apptest.JSON(t, apptest.As[api.Session](node.Get(path), http.StatusOK).State))
		close(<-calls)
	}
}

package blackbox_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/cli/client"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

// repeated is a log as Redis may replay it after torn writes. Every step is there twice, and a copy of
// the first entry, as a step of its own, follows any ending.
func repeated(log []run.Entry) (torn []run.Entry) {
	for _, e := range log {
		again := e.Copy()
		again.Usage = e.Usage
		torn = append(torn, e, again)
	}
	if _, ends := log[len(log)-1].Type.Ends(); ends {
		late := log[0].Copy()
		late.Step = "late"
		torn = append(torn, late)
	}
	return torn
}

func repeatSteps(t *testing.T, db *redis.Client, id run.ID) {
	t.Helper()
	key := "delibera:log:" + string(id)
	var log []run.Entry
	for _, line := range db.LRange(t.Context(), key, 0, -1).Val() {
		var e run.Entry
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		log = append(log, e)
	}
	require.NoError(t, db.HIncrBy(t.Context(), "delibera:state:"+string(id), "inputTokens", 1000).Err())
	require.NoError(t, db.Del(t.Context(), key).Err())
	for _, e := range repeated(log) {
		line, err := run.Encode(e)
		require.NoError(t, err)
		require.NoError(t, db.RPush(t.Context(), key, string(line)).Err())
	}
}

func withoutIDs(events []api.Event) []api.Event {
	events = slices.Clone(events)
	for i := range events {
		events[i].ID = ""
	}
	return events
}

func TestADebateWithRepeatedStepsReadsAsItDidWithout(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	cluster, node := apptest.Start(t, debatetest.Agree, onRedis)
	d := complete(t, node.Client, question)
	path := apptest.Path(d.DebateID)
	read := func() (bodies []string) {
		for _, route := range []string{"/debates", path, path + "/result", path + "/rounds", path + "/export/markdown", path + "/export/sarif"} {
			reply := node.Get(route)
			require.Equal(t, http.StatusOK, reply.Status, route)
			bodies = append(bodies, reply.Body)
		}
		return bodies
	}
	bodies, events := read(), node.StreamAt(path+"/stream?detail=turns").Rest()

	repeatSteps(t, db, d.DebateID)

	assert.Equal(t, bodies, read())
	other := cluster.API()
	again := other.StreamAt(path + "/stream?detail=turns").Rest()
	assert.Equal(t, withoutIDs(events), withoutIDs(again))
	assert.Equal(t, again[2:], other.With("Last-Event-ID", string(again[1].ID)).StreamAt(path+"/stream?detail=turns").Rest())

	c, err := client.New(node.URL, "", "")
	require.NoError(t, err)
	log, err := c.Log(t.Context(), &d)
	require.NoError(t, err)
	replayed, err := debate.Replay(log.Spec, log.Entries)
	require.NoError(t, err)
	assert.Equal(t, d.Digest, replayed.Digest)
}

// A torn ending is lost at one restart of Redis, and comes back at the next, ahead of what was written between.
func TestACancelledDebateDoesNotCompleteWhenATornEndingComesBack(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	cluster := apptest.New(t, debatetest.Agree, onRedis)
	node := cluster.API()
	id := node.Create(question).DebateID
	node.Delete(apptest.Path(id))
	ending := run.NewEntry(run.TypeCompleted, run.StepEnd)
	ending.Data = json.RawMessage(`{}`)
	require.NoError(t, db.LPush(t.Context(), "delibera:log:"+string(id), apptest.JSON(t, ending)).Err())

	assert.Equal(t, []api.EventName{api.EventCancelled}, apptest.Names(node.Stream(id).Rest()))
	log := apptest.As[api.Log](node.Get(apptest.Path(id)+"/events"), http.StatusOK).Entries
	assert.Equal(t, log[1:], run.Distinct(log))
}

func TestADebateWithRepeatedStepsResumesAndIsRetriedWithoutThem(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	pause := apptest.PauseRound(2)
	cluster := apptest.New(t, pause.Respond, onRedis, cacheIn(t, config.CacheRedis), func(c *config.Config) { c.DrainTimeout = 0 })
	node, worker := cluster.API(), cluster.Worker()
	resumed, cancelled := node.Create(question).DebateID, node.Create(question).DebateID
	pause.Await(t, 2*seats)
	worker.Stop()
	node.Delete(apptest.Path(cancelled))
	testenv.Until(t, "the model calls are closed", func() bool { return cluster.Model.Open() == 0 })
	repeatSteps(t, db, resumed)
	repeatSteps(t, db, cancelled)
	pause.Resume()
	cluster.Worker()

	d := node.Await(resumed)
	retried, hit := node.Await(retry(node.Client, cancelled).DebateID), complete(t, node.Client, question)

	require.True(t, wasCacheHit(hit))
	for _, done := range []api.Debate{d, retried, hit} {
		assert.Equal(t, twoRoundsAndAVerdict(), apptest.Names(node.Stream(done.DebateID).Rest()))
	}
	logOf := func(id run.ID) []run.Entry {
		return apptest.As[api.Log](node.Get(apptest.Path(id)+"/events?pageSize=100"), http.StatusOK).Entries
	}
	once := run.Distinct(logOf(resumed))
	assert.Len(t, logOf(retried.DebateID), len(once))
	assert.Len(t, logOf(hit.DebateID), len(once))
	assert.Len(t, cluster.Model.Calls(), 2*(callsPerDebate+seats))
	paid := 0
	for _, e := range once {
		paid += e.Usage.InputTokens + e.Usage.OutputTokens
	}
	assert.Equal(t, paid, d.TokenStats.TotalTokens)
}

func TestACachedDebateWithRepeatedStepsIsAHitWithoutThem(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	_, node := apptest.Start(t, debatetest.Agree, onRedis, cacheIn(t, config.CacheRedis))
	first := complete(t, node.Client, question)
	key := "delibera:cache:" + first.CacheKey
	var value map[string]json.RawMessage
	var log []run.Entry
	require.NoError(t, json.Unmarshal([]byte(db.Get(t.Context(), key).Val()), &value))
	require.NoError(t, json.Unmarshal(value["entries"], &log))
	value["entries"] = json.RawMessage(apptest.JSON(t, repeated(log)))
	require.NoError(t, db.Set(t.Context(), key, apptest.JSON(t, value), 0).Err())

	hit := complete(t, node.Client, question)

	assert.True(t, wasCacheHit(hit))
	assert.Equal(t, len(log), apptest.As[api.Log](node.Get(apptest.Path(hit.DebateID)+"/events"), http.StatusOK).Total)
}

func TestASessionWithRepeatedStepsReadsAsItDidWithout(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	script := workflowtest.Pipeline(greetTask)
	script["implementer"] = []llmtest.Response{workflowtest.Write("greet.go", "package greet\n"), workflowtest.Say("Done.")}
	_, on := workspaceOf(t, nil)
	cluster, node := apptest.Start(t, script.Respond, on, onRedis)
	session := node.AwaitSession(node.CreateSession(pipelineSession).SessionID)
	require.Equal(t, run.Completed, session.Status, session.ErrorMessage)
	stream := apptest.SessionPath(session.SessionID) + "/stream"
	events := node.StreamAt(stream).Rest()

	repeatSteps(t, db, session.SessionID)

	assert.Equal(t, session, node.AwaitSession(session.SessionID))
	assert.Equal(t, session, node.AwaitSession(session.SessionID), "from the summary that was built again")
	assert.Equal(t, withoutIDs(events), withoutIDs(cluster.API().StreamAt(stream).Rest()))
}

package blackbox_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

func asking(question, priority string) string {
	return fmt.Sprintf(`{"question": %q, "priority": %q, "options": {"maxRounds": 1}}`, question, priority)
}

func oneSlot(c *config.Config) { c.WorkerConcurrency = 1 }

// questionsAsked lists the question of each model call, the first call first.
func questionsAsked(model *llmtest.Server) (questions []string) {
	for _, call := range model.Calls() {
		questions = append(questions, strings.TrimSpace(debatetest.Parse(call).Question))
	}
	return questions
}

func TestANewcomerDoesNotWaitForAnotherTenantsBacklog(t *testing.T) {
	t.Parallel()
	_, onRedis := realRedis(t)
	pause := apptest.PauseRound(1)
	cluster, node := apptest.Start(t, pause.Respond, onRedis, oneSlot)
	busy, newcomer := node.With("X-Tenant-Id", "busy"), node.With("X-Tenant-Id", "newcomer")
	for _, reply := range postAtOnce(t, 2000, asking("Busy?", "High"), busy) {
		require.Equal(t, http.StatusAccepted, reply.Status)
	}
	pause.Await(t, seats)

	id := newcomer.Create(asking("New?", "Low")).DebateID

	ahead := newcomer.Debate(id).QueuedAhead
	require.NotNil(t, ahead)
	assert.LessOrEqual(t, *ahead, 1)
	pause.Resume()
	require.Equal(t, run.Completed, newcomer.Await(id).Status)
	const callsPerRound = callsPerDebate - seats
	assert.Equal(t, (1+*ahead)*callsPerRound, slices.Index(questionsAsked(cluster.Model), "New?"), "the one that was running, and those ahead")
}

func TestATenantsDebatesStartByPriorityAndThenByAge(t *testing.T) {
	t.Parallel()
	_, onRedis := realRedis(t)
	cluster := apptest.New(t, debatetest.Agree, onRedis, oneSlot)
	node := cluster.API()
	ids := map[string]run.ID{}
	for _, d := range [][2]string{{"Low?", "low"}, {"Plain?", ""}, {"High?", "HIGH"}, {"Normal?", "Normal"}, {"High too?", "High"}} {
		ids[d[0]] = node.Create(asking(d[0], d[1])).DebateID
	}
	want := []string{"High?", "High too?", "Plain?", "Normal?", "Low?"}
	for ahead, question := range want {
		assert.Contains(t, node.Get(apptest.Path(ids[question])).Body, fmt.Sprintf(`"queuedAhead":%d`, ahead), question)
	}
	assert.Equal(t, new(4), apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK)[4].QueuedAhead)

	cluster.Worker()

	last := node.Await(ids["Low?"])
	assert.Equal(t, run.Low, last.Priority)
	assert.Nil(t, last.QueuedAhead)
	assert.Equal(t, want, slices.Compact(questionsAsked(cluster.Model)))
}

func TestEveryKindOfRunTakesAPriorityAndARetryKeepsIt(t *testing.T) {
	t.Parallel()
	_, on := workspaceOf(t, nil)
	node := idle(t, on)
	for path, body := range map[string]string{
		"/debates/async": question, "/sessions": pipelineSession, "/scenarios/async": `{"question": "Q", "members": [{"role": "A"}]}`,
	} {
		with := func(priority string) string { return `{"priority": "` + priority + `",` + body[1:] }
		assert.Contains(t, node.Post(path, with("urgent")).Problem(http.StatusBadRequest).Errors["priority"][0], "High", path)
		assert.Equal(t, run.Low, apptest.As[api.RunInfo](node.Post(path, with("lOW")), http.StatusAccepted).Priority, path)
	}
	id := node.Create(asking("Again?", "high")).DebateID
	node.Delete(apptest.Path(id))

	again := node.Debate(retry(node.Client, id).DebateID)

	assert.Equal(t, run.High, again.Priority)
	assert.Equal(t, new(0), again.QueuedAhead)
}

func TestPriorityIsNoPartOfTheCacheKey(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree, cacheIn(t, config.CacheRedis))
	complete(t, node.Client, asking("Known?", "Low"))

	hit := complete(t, node.Client, asking("Known?", "High"))

	assert.True(t, wasCacheHit(hit))
	assert.Equal(t, run.High, hit.Priority)
}

func TestCallsGetPermitsByTenantAndThenByPriority(t *testing.T) {
	t.Parallel()
	db, onRedis := realRedis(t)
	_, on := workspaceOf(t, nil)
	pause, script := apptest.PauseRound(1), workflowtest.Pipeline(greetTask)
	cluster, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		if visit, _ := workflowtest.Place(call); visit != "" {
			return script.Respond(call)
		}
		return pause.Respond(call)
	}, onRedis, on, func(c *config.Config) { c.ProviderConcurrency = new(1) })
	const backlog = 10
	postAtOnce(t, backlog, asking("Busy?", ""), node.Client)
	pause.Await(t, 1)
	newcomer := node.With("X-Tenant-Id", "newcomer")
	id := newcomer.Create(asking("New?", "Low")).DebateID
	node.CreateSession(strings.Replace(pipelineSession, "{", `{"priority": "High",`, 1))
	testenv.Until(t, "every other call waits", func() bool {
		return db.ZCard(t.Context(), "delibera:permits:openai:queued").Val() == (backlog+1)*seats
	})

	pause.Resume()

	require.Equal(t, run.Completed, newcomer.Await(id).Status)
	asked := questionsAsked(cluster.Model)
	assert.Equal(t, []string{"New?", "New?", "New?"}, []string{asked[2], asked[4], asked[6]})
	visit, _ := workflowtest.Place(cluster.Model.Calls()[1])
	assert.Equal(t, "analyst", visit)
}

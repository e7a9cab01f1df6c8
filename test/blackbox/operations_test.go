package blackbox_test

import (
	"bufio"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/testenv"
)

func diagnostics(node *apptest.Node) api.Diagnostics {
	return apptest.As[api.Diagnostics](node.Get("/diagnostics"), http.StatusOK)
}

func TestADrainingNodeSendsItsClientsElsewhere(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	cluster, other := apptest.Start(t, pause.Respond)
	node := cluster.API(func(c *config.Config) { c.DrainTimeout = time.Minute })
	waiting := dial(t, node.URL, "POST /api/v1/debates", len(question))
	_, err := waiting.Write([]byte(question))
	require.NoError(t, err)
	pause.Await(t, seats)
	ids, _ := list(node.Client, "")
	stream := node.Stream(ids[0])
	first := stream.Next()

	node.Drain()

	node.Get("/ready").Problem(http.StatusServiceUnavailable)
	assert.Equal(t, run.Running, node.Debate(ids[0]).Status, "it still serves")
	assert.Empty(t, stream.Rest(), "the stream ends with no terminal event")
	resp, err := http.ReadResponse(bufio.NewReader(waiting), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusAccepted, resp.StatusCode)

	pause.Resume()
	rest := other.With("Last-Event-ID", string(first.ID)).Stream(ids[0]).Rest()
	assert.Equal(t, []api.EventName{api.EventRound, api.EventCompleted}, apptest.Names(rest))
}

func TestAWorkerHandsOverCallsThatOutlastItsDrainTime(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	cluster := apptest.New(t, pause.Respond, func(c *config.Config) { c.DrainTimeout, c.StalledAfter = 50*time.Millisecond, time.Hour })
	node, worker := cluster.API(), cluster.Worker()
	id := node.Create(question).DebateID
	pause.Await(t, seats)

	worker.Stop()
	pause.Resume()
	worker.Start()

	d := node.Await(id)
	require.Equal(t, run.Completed, d.Status)
	assert.False(t, d.Verdict.Degraded)
	assert.Len(t, cluster.Model.Calls(), callsPerDebate+seats)
}

func TestADebateWaitsVisiblyForAModelServerThatIsDown(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	cluster, node := apptest.Start(t, pause.Respond)
	id := node.Create(question).DebateID
	pause.Await(t, seats)

	cluster.Model.Down()
	testenv.Until(t, "the debate says why it waits", func() bool { return strings.Contains(node.Debate(id).WaitingOn, "scripted") })
	pause.Resume()
	cluster.Model.Up()

	d := node.Await(id)
	require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
	assert.False(t, d.Verdict.Degraded)
	assert.Empty(t, d.WaitingOn)
}

func TestADebateFailsWhenAnOutageOutlastsThePatience(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.ProviderPatience = 100 * time.Millisecond })
	cluster.Model.Down()

	problem := node.Post("/debates", question).Problem(http.StatusBadGateway)

	assert.Contains(t, problem.Detail, "scripted")
}

func TestDiagnosticsShowTheBacklogAndWhatWorkersSee(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(1)
	_, onRedis := realRedis(t, "--appendonly", "yes")
	cluster := apptest.New(t, pause.Respond, onRedis)
	cluster.Model.Offer("scripted")
	node := cluster.API()
	node.Create(question)
	node.Create(question)

	d := diagnostics(node)
	assert.False(t, d.Embedded)
	assert.Equal(t, "yes", d.Redis.AppendOnly)
	assert.Equal(t, 2, d.Backlog.Queued)
	assert.Contains(t, strings.Join(d.Warnings, "\n"), "no worker")

	worker := cluster.Worker(func(c *config.Config) { c.WorkerName, c.WorkerConcurrency, c.Model = "pod-a", 1, "absent" })
	pause.Await(t, seats)
	testenv.Until(t, "the worker has checked its model", func() bool {
		d = diagnostics(node)
		return len(d.Workers) == 1 && len(d.Workers[0].Providers) == 1
	})
	assert.Equal(t, []int{1, 1}, []int{d.Backlog.Queued, d.Backlog.Running})
	assert.Contains(t, d.Workers[0].Name, "pod-a")
	assert.False(t, d.Workers[0].Providers[0].OK)
	assert.Contains(t, d.Workers[0].Providers[0].Error, "absent")

	pause.Resume()
	worker.Stop()
	assert.Empty(t, diagnostics(node).Workers)
}

func TestADrainingWorkerIsAliveButNotReady(t *testing.T) {
	t.Parallel()
	pause := apptest.PauseRound(2)
	cluster := apptest.New(t, pause.Respond)
	node := cluster.API()
	worker := cluster.Worker(func(c *config.Config) { c.OpsAddr, c.DrainTimeout = "127.0.0.1:0", testenv.Patience })
	node.Create(question)
	pause.Await(t, seats)
	ops := regexp.MustCompile(`listening","url":"([^"]+)`).FindStringSubmatch(worker.Logs.String())[1]
	assert.Equal(t, http.StatusOK, node.Get(ops+"/readyz").Status)

	worker.Drain()

	assert.Equal(t, http.StatusServiceUnavailable, node.Get(ops+"/readyz").Status)
	assert.Equal(t, http.StatusOK, node.Get(ops+"/livez").Status)
	assert.Contains(t, node.Get(ops+"/metrics").Body, "delibera_")
	pause.Resume()
}

package blackbox_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

var (
	backlogSize = flag.Int("backlog", 40, "how many debates are queued before a provider's fault")
	outageTime  = flag.Duration("outage", 3*time.Second, "how long the fault lasts once they all wait")
)

func badKey() llmtest.Response {
	return llmtest.Response{Status: http.StatusUnauthorized, Error: "Incorrect API key provided"}
}

// An outage is a model that gives one fault until it is mended.
type outage struct {
	fault  llmtest.Response
	mended atomic.Bool
	// answered counts the calls of debates since then.
	answered atomic.Int64
	// overlaps counts the calls that came while another was being refused.
	refusing, overlaps, refused atomic.Int64
}

func (o *outage) respond(call llmtest.Call) llmtest.Response {
	if o.mended.Load() && call.System == "" {
		return llmtest.Response{Text: "OK"}
	}
	if o.mended.Load() {
		o.answered.Add(1)
		return debatetest.Agree(call)
	}
	if o.refusing.Add(1) > 1 {
		o.overlaps.Add(1)
	}
	defer o.refusing.Add(-1)
	o.refused.Add(1)
	time.Sleep(100 * time.Millisecond)
	return o.fault
}

func queueBacklog(node *apptest.Node) (ids []run.ID) {
	for range *backlogSize {
		ids = append(ids, node.Create(question).DebateID)
	}
	return ids
}

// awaitSetAside waits until nothing runs and that many debates stand in line.
func awaitSetAside(t *testing.T, node *apptest.Node, runs int) (d api.Diagnostics) {
	t.Helper()
	testenv.Until(t, "the debates are set aside", func() bool {
		d = diagnostics(node)
		return len(d.Backlog.Waiting) == 1 && d.Backlog.Waiting[0].Runs == runs
	})
	return d
}

func requireAllComplete(t *testing.T, node *apptest.Node, ids []run.ID) {
	t.Helper()
	for _, id := range ids {
		d := node.Await(id)
		require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
		require.False(t, d.Verdict.Degraded)
		require.Empty(t, d.WaitingOn)
	}
	assert.Empty(t, diagnostics(node).Backlog.Waiting)
}

func TestABacklogOutlastsAProvidersFault(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]llmtest.Response{
		"a bad key":  badKey(),
		"no credit":  {Status: http.StatusTooManyRequests, Error: "You exceeded your current quota (insufficient_quota)"},
		"down":       {Status: http.StatusServiceUnavailable, Error: "no healthy upstream"},
		"erring":     {Status: http.StatusInternalServerError, Error: "something went wrong"},
		"timing out": {Status: http.StatusGatewayTimeout, Error: "gateway timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := &outage{fault: fault}
			_, onRedis := realRedis(t)
			cluster := apptest.New(t, model.respond, onRedis)
			node := cluster.API()
			ids := queueBacklog(node)
			cluster.Worker()
			cluster.Worker()

			d := awaitSetAside(t, node, len(ids))
			assert.Equal(t, run.Need("openai/scripted"), d.Backlog.Waiting[0].Need)
			assert.Contains(t, strings.Join(d.Warnings, "\n"), fault.Error)
			testenv.Until(t, "the last debate says why it waits", func() bool {
				return strings.Contains(node.Debate(ids[len(ids)-1]).WaitingOn, fault.Error)
			})
			overlaps, refused := model.overlaps.Load(), model.refused.Load()
			time.Sleep(*outageTime)
			testenv.Until(t, "the provider is probed", func() bool { return model.refused.Load() > refused })
			assert.Equal(t, overlaps, model.overlaps.Load(), "one call at a time")
			t.Logf("%d calls before the pause, and %d probes", refused, model.refused.Load()-refused)

			model.mended.Store(true)
			requireAllComplete(t, node, ids)
			assert.EqualValues(t, len(ids)*callsPerDebate, model.answered.Load())
		})
	}
}

func TestABacklogOutlastsAMisconfiguredWorker(t *testing.T) {
	t.Parallel()
	for name, mistake := range map[string]apptest.Tweak{
		"another provider": func(c *config.Config) { c.Provider = provider.Simulated },
		"a wrong key":      func(c *config.Config) { c.ProviderAPIKey = "wrong" },
		"a wrong URL":      func(c *config.Config) { c.ProviderURL += "/nowhere" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, onRedis := realRedis(t)
			cluster := apptest.New(t, func(call llmtest.Call) llmtest.Response {
				if call.Header.Get("Authorization") != "" {
					return badKey()
				}
				return debatetest.Agree(call)
			}, onRedis)
			node := cluster.API()
			ids := queueBacklog(node)
			cluster.Worker(mistake)
			awaitSetAside(t, node, len(ids))

			cluster.Worker()
			requireAllComplete(t, node, append(ids, queueBacklog(node)...))
		})
	}
}

func TestADebateForAHealthyProviderPassesThoseThatWait(t *testing.T) {
	t.Parallel()
	cluster, dead := apptest.New(t, debatetest.Agree), llmtest.NewServer(t, debatetest.Agree)
	dead.Down()
	cluster.Providers(`
providers:
  - {name: dead, type: openai, url: %s/v1, models: [{name: scripted}]}
  - {name: well, type: openai, url: %s/v1, models: [{name: scripted}]}
seats:
  - {template: code-review, provider: well}
`, dead.URL, cluster.Model.URL)
	node := cluster.API()
	ids := queueBacklog(node)
	last := node.Create(`{"templateId": "code-review", "question": "Ship it?"}`)
	cluster.Worker(func(c *config.Config) { c.WorkerConcurrency = 2 })

	assert.Equal(t, run.Completed, node.Await(last.DebateID).Status)

	awaitSetAside(t, node, len(ids))
	dead.Up()
	requireAllComplete(t, node, ids)
}

func TestAnUnknownModelFailsOnlyItsOwnDebate(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	cluster.Model.Offer("scripted")

	problem := node.Post("/debates", `{"question": "Tabs?", "options": {"models": {"Chairman": {"model": "absent"}}}}`).Problem(http.StatusBadGateway)

	assert.Contains(t, problem.Detail, "absent")
	requireAllComplete(t, node, []run.ID{node.Create(question).DebateID})
}

func TestAWaitingPostIsToldWhyItsDebateIsSetAside(t *testing.T) {
	t.Parallel()
	model := &outage{fault: badKey()}
	_, node := apptest.Start(t, model.respond)

	d := apptest.As[api.Debate](node.Post("/debates", question), http.StatusAccepted)

	assert.Equal(t, run.Pending, d.Status)
	assert.Contains(t, d.WaitingOn, "check DELIBERA_PROVIDER_API_KEY")
	testenv.Until(t, "the worker reports the pause", func() bool {
		workers := diagnostics(node).Workers
		return len(workers) == 1 && len(workers[0].Providers) == 1 && workers[0].Providers[0].Paused
	})
	model.mended.Store(true)
	requireAllComplete(t, node, []run.ID{d.DebateID})
}

func TestTheDiagnosticsDoNotNameATenantsOwnModel(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, (&outage{fault: badKey()}).respond)
	id := node.Create(`{"question": "Tabs?", "options": {"models": {"Analyst": {"model": "ft:private"}}}}`).DebateID

	assert.NotContains(t, fmt.Sprint(awaitSetAside(t, node, 1)), "private")
	testenv.Until(t, "the debate names it", func() bool { return strings.Contains(node.Debate(id).WaitingOn, "ft:private") })
}

func TestADebateGivesUpAModelWhenItsPatienceEndsInLine(t *testing.T) {
	t.Parallel()
	busy := llmtest.Response{Status: http.StatusTooManyRequests, Error: "slow down", Header: http.Header{"Retry-After": {"3600"}}}
	_, node := apptest.Start(t, (&outage{fault: busy}).respond, func(c *config.Config) { c.ProviderPatience = 2 * time.Second })

	d := node.Await(node.Create(question).DebateID)

	assert.Equal(t, run.Failed, d.Status)
	assert.Contains(t, d.ErrorMessage, "still unavailable after 2s")
}

func TestASilentServerIsAskedAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	cluster, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		response := debatetest.Agree(call)
		if calls.Add(1) == 1 {
			response.Pause = t.Context().Done()
		}
		return response
	}, func(c *config.Config) { c.StallTimeout = 3 * time.Second })

	requireAllComplete(t, node, []run.ID{node.Create(question).DebateID})
	assert.Greater(t, len(cluster.Model.Calls()), callsPerDebate)
}

func TestADebateWithCorporaWaitsForAWorkerThatCanSearchThem(t *testing.T) {
	t.Parallel()
	for name, mistake := range map[string]apptest.Tweak{
		"corpora off":             func(c *config.Config) { c.VectorStore = config.StoreOff },
		"another embedding model": embedding("other"),
		"a wrong key":             func(c *config.Config) { c.ProviderAPIKey = "wrong" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := apptest.New(t, scholar, embedding("embed"))
			node := cluster.API()
			s := newCorpusClient(t, node.Client, "Policies")
			s.add("", handbook)
			cluster.Model.OnEmbed(func(llmtest.EmbedCall) llmtest.Response { return badKey() })
			cluster.Worker(mistake)

			d := node.Create(fmt.Sprintf(`{"question": "How long do we keep backups?", "corpusIds": [%q]}`, s.id))
			assert.NotContains(t, fmt.Sprint(awaitSetAside(t, node, 1)), "Policies", "every tenant can read the diagnostics")
			cluster.Model.OnEmbed(nil)
			cluster.Worker()

			assert.Equal(t, "35 days.", node.Await(d.DebateID).Verdict.Recommendation)
		})
	}
}

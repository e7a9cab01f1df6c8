package blackbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

// A transport is a client of one protocol. A refusal is an [api.Problem] with
// the status that REST has for it.
type transport interface {
	create(order) (gist, error)
	get(run.ID) (gist, error)
	list(page, size int) (ids []run.ID, total int, err error)
	cancel(run.ID) error
}

// An order asks for a debate. A zero field is left out.
type order struct {
	template, question, priority, idempotencyKey string
	rounds                                       int
}

// A gist is what every transport says of a debate.
type gist struct {
	id                       run.ID
	tenant                   run.Tenant
	status                   run.Status
	template, label, verdict string
	cacheHit                 bool
	priority                 run.Priority
	queuedAhead              *int
}

func gistOf(d api.Debate) gist {
	return gist{d.DebateID, d.TenantID, d.Status, d.TemplateID, d.Label, d.FinalVerdict, wasCacheHit(d), d.Priority, d.QueuedAhead}
}

// An installation is a server with keys and no worker yet, as the tenant acme
// sees it through one transport.
type installation struct {
	transport
	t       *testing.T
	cluster *apptest.Cluster
	// as is the same transport with another key, or with none.
	as func(key string) transport
	// witness is acme's REST client of another node.
	witness *apptest.Client
}

func (v installation) ask(question string) gist {
	v.t.Helper()
	made, err := v.create(order{question: question})
	require.NoError(v.t, err)
	return made
}

// finish runs the queue until the debate has ended.
func (v installation) finish(id run.ID) gist {
	v.cluster.Worker()
	return gistOf(v.witness.Await(id))
}

func (v installation) refused(err error, status int, says string) {
	v.t.Helper()
	var p *api.Problem
	require.ErrorAs(v.t, err, &p)
	assert.Equal(v.t, status, p.Status, p.Detail)
	assert.Contains(v.t, p.Detail, says)
}

// assertLists checks all of acme's debates, newest first.
func (v installation) assertLists(ids ...run.ID) {
	v.t.Helper()
	stored, _ := list(v.witness, "")
	assert.Equal(v.t, ids, stored)
}

var behaviours = []struct {
	name  string
	tweak apptest.Tweak
	check func(*testing.T, installation)
}{
	{name: "create", check: func(t *testing.T, v installation) {
		o := order{template: "Code-Review", question: "Merge?", rounds: 1, idempotencyKey: "once"}
		made, err := v.create(o)
		require.NoError(t, err)
		assert.Equal(t, gist{id: made.id, tenant: "acme", status: run.Pending, template: "code-review", label: "Merge?", queuedAhead: new(0)}, made)

		again, err := v.create(o)
		require.NoError(t, err)
		assert.Equal(t, made, again)
		o.question = "Revert?"
		_, err = v.create(o)
		v.refused(err, http.StatusConflict, "idempotency key")
		v.assertLists(made.id)
		assert.Equal(t, run.Completed, v.finish(made.id).status)
		assert.Equal(t, "1", v.witness.Get(apptest.Path(made.id)+"/rounds").Header.Get("X-Total-Count"))
	}},
	{name: "get", check: func(t *testing.T, v installation) {
		done := v.finish(v.witness.Create(question).DebateID)
		require.NotEmpty(t, done.verdict)

		got, err := v.get(done.id)
		require.NoError(t, err)
		assert.Equal(t, done, got)
		for _, unknown := range []run.ID{run.NewID(), "latest"} {
			_, err = v.get(unknown)
			v.refused(err, http.StatusNotFound, "")
		}
	}},
	{name: "list", check: func(t *testing.T, v installation) {
		first, second, third := v.ask("One?").id, v.ask("Two?").id, v.ask("Three?").id

		for i, want := range [][]run.ID{{third, second}, {first}, nil} {
			ids, total, err := v.list(i+1, 2)
			require.NoError(t, err)
			assert.Equal(t, want, ids)
			assert.Equal(t, 3, total)
		}
	}},
	{name: "cancel", check: func(t *testing.T, v installation) {
		id := v.ask("Never mind?").id
		require.NoError(t, v.cancel(id))
		require.NoError(t, v.cancel(id))

		got, err := v.get(id)
		require.NoError(t, err)
		assert.Equal(t, run.Cancelled, got.status)
		assert.Equal(t, []api.EventName{api.EventCancelled}, apptest.Names(v.witness.Stream(id).Rest()))
		v.refused(v.cancel(v.finish(v.ask("Too late?").id).id), http.StatusConflict, "already finished")
		assert.Len(t, v.cluster.Model.Calls(), callsPerDebate)
	}},
	{name: "foreign tenant", check: func(t *testing.T, v installation) {
		id, stranger := v.ask("Ours?").id, v.as("globex-key")

		_, unknown := stranger.get(run.NewID())
		_, err := stranger.get(id)
		v.refused(err, http.StatusNotFound, "")
		assert.Equal(t, unknown, err)
		assert.Equal(t, unknown, stranger.cancel(id))
		ids, total, err := stranger.list(1, 20)
		require.NoError(t, err)
		assert.Empty(t, ids)
		assert.Zero(t, total)
		assert.Equal(t, run.Pending, v.witness.Debate(id).Status)
	}},
	{name: "missing key", check: func(t *testing.T, v installation) {
		id := v.ask("Ours?").id

		for _, key := range []string{"", "wrong"} {
			_, created := v.as(key).create(order{question: "Free?"})
			_, got := v.as(key).get(id)
			_, _, listed := v.as(key).list(1, 20)
			for _, err := range []error{created, got, listed, v.as(key).cancel(id)} {
				v.refused(err, http.StatusUnauthorized, "Authorization: Bearer KEY")
			}
		}
		v.assertLists(id)
		assert.Equal(t, run.Pending, v.witness.Debate(id).Status)
	}},
	{name: "bad input", check: func(_ *testing.T, v installation) {
		for says, o := range map[string]order{
			"question":    {question: " \r\n"},
			"64 KiB":      {question: strings.Repeat("q", api.MaxQuestionBytes+1)},
			"code-review": {question: "Merge?", template: "review"},
			"Normal":      {question: "Merge?", priority: "urgent"},
			"20":          {question: "Merge?", rounds: 21},
		} {
			_, err := v.create(o)
			v.refused(err, http.StatusBadRequest, says)
		}
		_, _, err := v.list(1, api.MaxPageSize+1)
		v.refused(err, http.StatusBadRequest, "1 to 100")
		v.assertLists()
	}},
	{name: "full queue", tweak: func(c *config.Config) { c.StreamMaxlen = 3 }, check: func(t *testing.T, v installation) {
		// The third place is the other tenant's reserve.
		first, second := v.witness.Create(question).DebateID, v.ask("Two?").id

		_, err := v.create(order{question: "Three?"})
		v.refused(err, http.StatusTooManyRequests, "the queue is full")
		require.NoError(t, v.cancel(first))
		v.assertLists(v.ask("Three?").id, second, first)
	}},
	{name: "priority", check: func(t *testing.T, v installation) {
		low, err := v.create(order{question: "Later?", priority: "low"})
		require.NoError(t, err)
		high, err := v.create(order{question: "Now?", priority: "HIGH"})
		require.NoError(t, err)

		assert.Equal(t, []run.Priority{run.Low, run.High}, []run.Priority{low.priority, high.priority})
		for ahead, id := range []run.ID{high.id, low.id} {
			got, err := v.get(id)
			require.NoError(t, err)
			assert.Equal(t, &ahead, got.queuedAhead)
		}
	}},
	{name: "no room", tweak: func(c *config.Config) { c.MaxQueuedBytes, c.ContextTokens = 64<<10, 1_000_000 }, check: func(_ *testing.T, v installation) {
		first := v.ask(strings.Repeat("One? ", 10_000)).id

		_, err := v.create(order{question: strings.Repeat("Two? ", 10_000)})
		v.refused(err, http.StatusTooManyRequests, "DELIBERA_MAX_QUEUED_BYTES and Redis's maxmemory")
		v.assertLists(first)
	}},
	{name: "cache hit", tweak: func(c *config.Config) { c.Cache = config.CacheRedis }, check: func(t *testing.T, v installation) {
		worker := v.cluster.Worker()
		paid := gistOf(complete(t, v.witness, question))
		worker.Stop()

		hit := v.ask("Tabs or spaces?")

		require.False(t, paid.cacheHit)
		assert.NotEqual(t, paid.id, hit.id)
		paid.id, paid.cacheHit = hit.id, true
		assert.Equal(t, paid, hit)
		assert.Len(t, v.cluster.Model.Calls(), callsPerDebate)
	}},
}

func TestEveryTransportBehavesTheSame(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, *apptest.Node, string) transport{"REST": overREST, "gRPC": overGRPC, "MCP": overMCP} {
		for _, b := range behaviours {
			t.Run(name+"/"+b.name, func(t *testing.T) {
				t.Parallel()
				cluster := apptest.New(t, debatetest.Agree, withKeys)
				if b.tweak != nil {
					b.tweak(&cluster.Config)
				}
				node := cluster.API()
				as := func(key string) transport { return open(t, node, key) }
				b.check(t, installation{as("acme-new-key"), t, cluster, as, bearer(cluster.API(), "acme-old-key")})
			})
		}
	}
}

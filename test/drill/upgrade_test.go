//go:build drill

package drill

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
)

// onlyInFormat1 matches the keys that a finished migration has removed.
var onlyInFormat1 = regexp.MustCompile(`^delibera:(queued$|expiries$|unfinished:|index:.*:status:(Pending|Running|AwaitingApproval)$)`)

func TestUpgrade(t *testing.T) {
	old, current := stack.Released(t, "../.."), build(t)

	t.Run("workers and then API nodes", func(t *testing.T) {
		u := newUpgrade(t, old)
		for _, worker := range u.workers {
			u.replace(worker, current)
			u.load.awaitProgress()
		}
		u.useEveryRoute()

		u.interruptMigration(u.apis[0], current)
		for _, api := range u.apis {
			u.replace(api, current)
			u.load.awaitProgress()
		}
		u.useEveryRoute()
		u.finish()
	})

	t.Run("in the wrong order", func(t *testing.T) {
		u := newUpgrade(t, old)
		for _, api := range u.apis {
			u.replace(api, current)
		}
		testenv.Until(t, "an old worker meets a new run", func() bool {
			return slices.ContainsFunc(u.workers, func(n *node) bool { return n.process.Logs.Has("run left for a newer worker") })
		})
		for _, worker := range u.workers {
			u.replace(worker, current)
			u.load.awaitProgress()
		}
		u.finish()
	})
}

// An upgrade is an installation of the released programs that has debates in every status, and a load.
type upgrade struct {
	*fleet
	load             *load
	finished, parked []*client
}

func newUpgrade(t *testing.T, old stack.Binaries) *upgrade {
	const slots, clients = "6", 16 // so some debates are always queued
	f := newFleet(t, storetest.Redis(t), "delibera:", testenv.Env{"DELIBERA_WORKER_CONCURRENCY": slots, "DELIBERA_PROVIDER_CONCURRENCY": "40"})
	u := &upgrade{fleet: f, load: f.newLoad()}
	for range 2 {
		f.addAPI(old).start()
	}
	// These cost no call, and make the migration take several scripts.
	history := u.load.post(500, false)
	u.cancelAll(history)
	for batch := range slices.Chunk(history, 50) {
		u.load.watch(batch)
	}

	for range 2 {
		f.addWorker(old).start()
	}
	u.finished, u.parked = u.load.post(4, false), u.load.post(12, true)
	u.load.start(clients)
	u.load.watch(u.finished)
	for _, c := range u.parked {
		testenv.Until(t, "the debate is parked", func() bool { return u.status(c) == run.AwaitingApproval })
	}
	return u
}

func (u *upgrade) replace(n *node, binaries stack.Binaries) {
	n.binaries = binaries
	n.roll()
}

func (u *upgrade) cancelAll(posted []*client) {
	for _, c := range posted {
		require.Equal(u.t, 1, u.cancel(rand.New(rand.NewPCG(*seed, 0)), []job{{id: c.id, tenant: c.tenant}}, 1))
	}
}

func (u *upgrade) status(c *client) run.Status {
	var debate struct{ Status run.Status }
	_, err := u.client(c.tenant).ask(u.load.ctx, http.MethodGet, "/debates/"+string(c.id), "", &debate)
	require.NoError(u.t, err)
	return debate.Status
}

// list returns a tenant's debates of one status, or all of them.
func (u *upgrade) list(tenant run.Tenant, status run.Status) (ids []run.ID) {
	const pageSize = 100
	for page := 1; len(ids) == (page-1)*pageSize; page++ {
		var debates []struct {
			DebateID run.ID
			Status   run.Status
		}
		path := fmt.Sprintf("/debates?status=%s&page=%d&pageSize=%d", status, page, pageSize)
		_, err := u.client(tenant).ask(u.load.ctx, http.MethodGet, path, "", &debates)
		require.NoError(u.t, err)
		for _, debate := range debates {
			assert.True(u.t, status == "" || debate.Status == status, "%s is %s, and listed as %s", debate.DebateID, debate.Status, status)
			ids = append(ids, debate.DebateID)
		}
	}
	return ids
}

// useEveryRoute gets, lists, cancels, approves and streams debates that the released programs made, and new ones.
func (u *upgrade) useEveryRoute() {
	t := u.t
	listedAs := func(status run.Status, posted []*client) {
		for _, c := range posted {
			assert.Equal(t, status, u.status(c))
			assert.Contains(t, u.list(c.tenant, status), c.id)
		}
	}
	listedAs(run.Completed, u.finished)
	listedAs(run.AwaitingApproval, u.parked)

	fresh := u.load.post(3, false)
	queued, running, left := fresh[2], fresh[0], fresh[1]
	listedAs(run.Pending, []*client{queued})
	u.cancelAll([]*client{queued})
	testenv.Until(t, "a new debate is listed as running", func() bool { return slices.Contains(u.list(running.tenant, run.Running), running.id) })
	u.cancelAll([]*client{running, u.parked[0]})

	cancelled, approved := []*client{queued, running, u.parked[0]}, []*client{left, u.parked[1], u.parked[2]}
	u.parked = u.parked[3:]
	u.load.watch(slices.Concat(cancelled, approved))
	listedAs(run.Cancelled, cancelled)
	listedAs(run.Completed, approved)
}

// interruptMigration starts a new API node in place of n, and kills it once Redis has applied its first
// batch of finished runs. It then puts the old one back, on a store that is half migrated.
func (u *upgrade) interruptMigration(n *node, current stack.Binaries) {
	t, redis := u.t, u.primary.Load()
	page, _, err := redis.Client.ZScan(t.Context(), "delibera:expiries", 0, "", 20).Result()
	require.NoError(t, err)
	i := slices.IndexFunc(page, func(member string) bool { return u.cancelled[run.ID(strings.Fields(member)[0])] })
	first := strings.Fields(page[i])[0]
	u.tap.trigger.Store(&trigger{[]byte(first), func() { u.tap.muted.Store(true) }})

	old, env := n.binaries, n.env
	n.env = env.With(testenv.Env{"DELIBERA_REDIS_URL": "redis://" + u.tap.proxy(t, redis.Addr).Listen})
	u.replace(n, current)
	testenv.Until(t, "the first batch is migrated", func() bool {
		return redis.Client.HGet(t.Context(), "delibera:state:"+first, "format").Val() == "2"
	})
	n.binaries, n.env = old, env
	n.crash()
	require.Greater(t, redis.Client.ZCard(t.Context(), "delibera:expiries").Val(), int64(100), "the migration was not cut short")
}

// finish ends every debate, and checks that all is as if there had been no upgrade.
func (u *upgrade) finish() {
	t := u.t
	u.load.stopped.Store(true)
	u.load.watch(u.parked)
	assert.Zero(t, u.load.finish().inFlight, "no call is repeated")

	testenv.Until(t, "no key of format 1 is left", func() bool {
		keys, err := u.primary.Load().Client.Keys(t.Context(), "*").Result()
		require.NoError(t, err)
		return !slices.ContainsFunc(keys, onlyInFormat1.MatchString)
	})
	for _, tenant := range tenants {
		for _, status := range append(run.Statuses(), "") {
			var want []run.ID
			for _, v := range u.load.visits {
				if v.tenant == tenant && (status == "" || status == u.ending(v.id)) {
					want = append(want, v.id)
				}
			}
			assert.ElementsMatch(t, want, u.list(tenant, status), "the %s debates of %s", status, tenant)
		}
	}
}

package blackbox_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
)

const (
	// question goes to the general council, which never stops early.
	question = `{"question": "Tabs or spaces?"}`
	seats    = 3
	// callsPerDebate are two rounds, the ranking and the chairman.
	callsPerDebate = 3*seats + 1
)

func withOptions(options string) string {
	return `{"question": "Tabs or spaces?", "options": ` + options + `}`
}

func twoRoundsAndAVerdict() []api.EventName {
	return []api.EventName{api.EventRound, api.EventRound, api.EventCompleted}
}

// idle returns an API node with no worker behind it, so debates stay Pending.
func idle(t *testing.T, tweaks ...apptest.Tweak) *apptest.Node {
	return apptest.New(t, debatetest.Agree, tweaks...).API()
}

// realRedis is for a test that looks inside Redis, or needs its clock.
func realRedis(t *testing.T, args ...string) (*redis.Client, apptest.Tweak) {
	server := storetest.Redis(t, args...)
	return server.Client, func(c *config.Config) { c.RedisURL = server.URL }
}

func complete(t *testing.T, client *apptest.Client, body string) api.Debate {
	t.Helper()
	d := apptest.As[api.Debate](client.Post("/debates", body), http.StatusCreated)
	require.Equal(t, run.Completed, d.Status)
	return d
}

func list(client *apptest.Client, query string) (ids []run.ID, total string) {
	reply := client.Get("/debates" + query)
	for _, d := range apptest.As[[]api.Debate](reply, http.StatusOK) {
		ids = append(ids, d.DebateID)
	}
	return ids, reply.Header.Get("X-Total-Count")
}

type route struct{ method, path string }

// routesOf lists every route that names a debate.
func routesOf(id run.ID) []route {
	path := apptest.Path(id)
	return []route{
		{http.MethodGet, path},
		{http.MethodGet, path + "/result"},
		{http.MethodGet, path + "/rounds"},
		{http.MethodGet, path + "/stream"},
		{http.MethodGet, path + "/export/markdown"},
		{http.MethodPost, path + "/retry"},
		{http.MethodDelete, path},
	}
}

// postAtOnce queues the body n times, from several goroutines, taking the
// clients in turn.
func postAtOnce(t *testing.T, n int, body string, clients ...*apptest.Client) []apptest.Reply {
	t.Helper()
	const senders = 16
	replies, errs := make([]apptest.Reply, n), make([]error, n)
	var wg sync.WaitGroup
	for sender := range senders {
		wg.Go(func() {
			for i := sender; i < n; i += senders {
				replies[i], errs[i] = clients[i%len(clients)].Try(http.MethodPost, "/debates/async", body)
			}
		})
	}
	wg.Wait()
	for _, err := range errs {
		require.NoError(t, err)
	}
	return replies
}

// turnsAsked counts the calls for each seat of each round.
func turnsAsked(model *llmtest.Server) map[string]int {
	counts := map[string]int{}
	for _, call := range model.Calls() {
		if ask := debatetest.Parse(call); ask.Round > 0 {
			counts[fmt.Sprintf("%s in round %d", ask.Role, ask.Round)]++
		}
	}
	return counts
}

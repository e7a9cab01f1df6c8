package blackbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/app/config"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func passagesOf(node *apptest.Node, d api.Debate) gjson.Result {
	return gjson.Get(node.Get(apptest.Path(d.DebateID)).Body, "verdict.coverage.passages")
}

func TestCoverageSaysHowMuchOfTheCorporaWasShown(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.Cache = config.CacheRedis })
	first, second := newCorpusClient(t, node.Client, "First"), newCorpusClient(t, node.Client, "Second")
	first.add("", chapters("Backups")+chapters("Soup"))
	second.add("", chapters("Parking"))
	ask := func(ids ...string) api.Debate {
		body := fmt.Sprintf(`{"question": "Backups?", "corpusIds": %s, "options": {"maxRounds": 1}}`, apptest.JSON(t, ids))
		return apptest.As[api.Debate](node.Post("/debates", body), http.StatusCreated)
	}

	d, cached := ask(string(first.id), string(second.id)), ask(string(first.id), string(second.id))
	second.add("", handbook)

	require.True(t, *cached.CacheHit)
	assert.JSONEq(t, `{"shown": 6, "total": 18}`, passagesOf(node, d).Raw)
	assert.JSONEq(t, `{"shown": 6, "total": 18}`, passagesOf(node, cached).Raw)
	assert.JSONEq(t, `{"shown": 0, "total": 0}`, passagesOf(node, ask(string(newCorpusClient(t, node.Client, "Empty").id))).Raw)
	assert.False(t, passagesOf(node, ask()).Exists())
}

func TestAPassageThatWasCutFromEveryPromptIsNotCountedAsShown(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.ContextTokens, c.MaxOutputTokens = 4096, 512 })
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", strings.ReplaceAll(chapters("Backups"), " \n\n", " The end.\n\n"))

	d := s.review(map[string]string{"settings": strings.Repeat("backups = true\n", 1200)}, "")

	most := 0
	for _, call := range cluster.Model.Calls() {
		if debatetest.Parse(call).Role != council.Chairman {
			most = max(most, strings.Count(call.Text(), "The end."))
		}
	}
	require.Positive(t, most)
	require.Less(t, most, 6)
	assert.JSONEq(t, fmt.Sprintf(`{"shown": %d, "total": 6}`, most), passagesOf(node, d).Raw)
}

func TestARetryThatKeepsItsPassagesKeepsTheTotalThatTheyCameFrom(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		if call.Model == "scripted" && debatetest.Parse(call).Role == council.Chairman {
			return llmtest.Response{Status: http.StatusBadRequest, Error: "prompt refused"}
		}
		return scholar(call)
	})
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("handbook.md", chapters("Backups")+chapters("Soup"))
	body := fmt.Sprintf(`{"question": "Backups?", "corpusIds": [%q], "options": {"maxRounds": 1}}`, s.id)
	failed := node.Post("/debates", body).Problem(http.StatusBadGateway)
	s.add("handbook.md", "Backups are under review.")

	d := node.Await(retry(cluster.API(func(c *config.Config) { c.Model = "funded" }).Client, failed.DebateID).DebateID)

	assert.JSONEq(t, `{"shown": 6, "total": 12}`, passagesOf(node, d).Raw)
}

func TestADebateThatWasStoredWithoutTheCountClaimsNoTotal(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, scholar)
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", handbook)
	log := apptest.As[api.Log](node.Get(apptest.Path(s.ask("code-review").DebateID)+"/events?pageSize=100"), http.StatusOK)
	spec, err := debate.DecodeSpec(log.Spec)
	require.NoError(t, err)
	spec.Corpora[0].Passages = nil

	replayed, err := debate.Replay([]byte(apptest.JSON(t, spec)), log.Entries)

	require.NoError(t, err)
	assert.Nil(t, replayed.Verdict.Coverage.Passages)
}

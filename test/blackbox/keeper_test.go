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
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/pgvectortest"
	"delibera/test/rig/qdranttest"
	"delibera/test/rig/testenv"
)

const retention = "Backups are kept for 35 days"

// scholar knows the answer only if it is shown it, and also makes a quote up.
func scholar(call llmtest.Call) llmtest.Response {
	reply := debatetest.Parse(call).Reply()
	reply.Answer, reply.Citations = "Nobody knows.", []debatetest.Citation{{Quote: "Backups are kept for ever"}}
	if strings.Contains(call.Text(), retention) {
		reply.Answer, reply.Citations = "35 days.", append(reply.Citations, debatetest.Citation{Quote: retention})
	}
	return reply.Response()
}

func (s corpusClient) ask(template string) api.Debate {
	body := fmt.Sprintf(`{"templateId": %q, "question": "How long do we keep backups?", "corpusIds": [%q], "options": {"maxRounds": 2}}`, template, s.id)
	return apptest.As[api.Debate](s.Post("/debates", body), http.StatusCreated)
}

func TestADebateCitesTheDocumentThatHoldsItsAnswer(t *testing.T) {
	t.Parallel()
	for store, start := range map[config.VectorStore]func(*testing.T) string{
		config.StoreRedis:    func(*testing.T) string { return "" },
		config.StorePgvector: func(t *testing.T) string { return pgvectortest.URL(t) },
		config.StoreQdrant:   func(t *testing.T) string { return qdranttest.Start(t).URL },
	} {
		t.Run(string(store), func(t *testing.T) {
			t.Parallel()
			url := start(t)
			_, node := apptest.Start(t, scholar, embedding("embed"), func(c *config.Config) { c.VectorStore, c.VectorStoreURL = store, url })
			s := newCorpusClient(t, node.Client, "Policies")
			document := s.add("handbook.md", handbook)

			d := s.ask("general")

			assert.Equal(t, "35 days.", d.Verdict.Recommendation)
			assert.Equal(t, []council.Citation{{DocumentID: string(document.ID), Title: "Handbook", Quote: retention, Line: 5}}, d.Verdict.Citations)
			assert.Empty(t, d.Warnings)
			assert.Contains(t, node.Get(apptest.Path(d.DebateID)+"/export/markdown").Body, "From Handbook, line 5")
		})
	}
}

func TestTheKeeperLooksUpWhatIsDisputedAndFindingsMayQuoteIt(t *testing.T) {
	t.Parallel()
	const soup = "Soup is served on Thursdays."
	cluster, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		if ask.Role == "QA" {
			reply.Vote, reply.Reason = "Reject", "Nobody thought of the soup."
		}
		if strings.Contains(ask.Text(), soup) {
			reply.Findings = []debatetest.Finding{{Severity: council.Minor, Description: "Only one day.", Quote: soup}}
		}
		return reply.Response()
	}))
	s := newCorpusClient(t, node.Client, "Policies")
	document := s.add("", handbook)

	d := s.ask("code-review")

	for _, call := range cluster.Model.Calls() {
		assert.Equal(t, debatetest.Parse(call).Round != 1, strings.Contains(call.Text(), soup))
		assert.Contains(t, call.Text(), "[P1] Handbook")
	}
	require.Len(t, d.Verdict.Findings, 1)
	assert.True(t, d.Verdict.Findings[0].Verified)
	assert.Equal(t, council.Location{Path: "Handbook", Line: 9, DocumentID: string(document.ID)}, d.Verdict.Findings[0].Location)
	assert.Len(t, d.Verdict.Citations, 1)
}

func TestAnEmptyRetrievalIsAWarning(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, scholar)

	d := newCorpusClient(t, node.Client, "Empty").ask("general")

	assert.Equal(t, "Nobody knows.", d.Verdict.Recommendation)
	assert.Empty(t, d.Verdict.Citations)
	require.Len(t, d.Warnings, 1)
	assert.Contains(t, d.Warnings[0], "found nothing")
}

func TestAChangeToACorpusChangesTheCacheKey(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, scholar, func(c *config.Config) { c.Cache = config.CacheRedis })
	s := newCorpusClient(t, node.Client, "Growing")
	before := s.ask("general")
	require.True(t, *s.ask("general").CacheHit)

	s.add("", handbook)
	after := s.ask("general")

	assert.NotEqual(t, before.CacheKey, after.CacheKey)
	assert.Equal(t, "35 days.", after.Verdict.Recommendation)
}

func TestARetrievalIsStoredAndAReplayOfTheLogGivesTheDigest(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, scholar)
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", handbook)
	d := s.ask("code-review")
	require.Equal(t, http.StatusNoContent, s.Delete(s.path).Status)

	log := apptest.As[api.Log](node.Get(apptest.Path(d.DebateID)+"/events?pageSize=10"), http.StatusOK)
	rest := apptest.As[api.Log](node.Get(apptest.Path(d.DebateID)+"/events?pageSize=10&page=2"), http.StatusOK)
	entries := slices.Concat(log.Entries, rest.Entries)

	require.Len(t, entries, log.Total)
	assert.Empty(t, rest.Spec)
	assert.Equal(t, run.Step("round/1/retrieval"), entries[0].Step)
	replayed, err := debate.Replay(log.Spec, entries[:len(entries)-1])
	require.NoError(t, err)
	assert.Len(t, d.Digest, 64)
	assert.Equal(t, d.Digest, replayed.Digest)
	assert.Equal(t, *d.Verdict, replayed.Verdict)
}

func TestTheKeeperWaitsOutAnEmbeddingOutage(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, scholar, embedding("embed"))
	s := newCorpusClient(t, node.Client, "Policies")
	s.add("", handbook)
	cluster.Model.OnEmbed(func(llmtest.EmbedCall) llmtest.Response {
		return llmtest.Response{Status: http.StatusServiceUnavailable, Error: "loading"}
	})

	d := node.Create(fmt.Sprintf(`{"question": "How long do we keep backups?", "corpusIds": [%q]}`, s.id))
	testenv.Until(t, "the Keeper waits", func() bool { return strings.Contains(node.Debate(d.DebateID).WaitingOn, "Knowledge Keeper") })
	cluster.Model.OnEmbed(nil)

	assert.Equal(t, "35 days.", node.Await(d.DebateID).Verdict.Recommendation)
}

package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

func TestTheFirstRequestReviewsADiffThatDoesNotParse(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)

	reply := node.Post("/debates", `{"templateId":"code-review","question":"…","inputData":{"diff":"--- a/auth.cs\n+++ b/auth.cs\n@@ ... @@"}}`)

	d := apptest.As[api.Debate](reply, http.StatusCreated)
	require.Equal(t, run.Completed, d.Status)
	assert.EqualValues(t, "Merge", d.Voting.Winner)
	assert.Contains(t, d.Verdict.HeldBecause, "some input is unread: auth.cs", "the diff names a file and shows none of it")
	assert.Contains(t, cluster.Model.Calls()[0].Text(), "+++ b/auth.cs\n")
}

func TestTheSecondRequestNeedsOnlyATemplateAndAQuestion(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)

	d := node.Create(`{"templateId":"risk-committee","question":"Should we move to microservices?"}`)

	events := node.StreamAt(d.StreamURL).Rest()
	require.Greater(t, len(events), 1)
	assert.Equal(t, api.EventRound, events[0].Name)
	assert.Equal(t, api.EventCompleted, events[len(events)-1].Name)
}

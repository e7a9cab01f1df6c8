package blackbox_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/store"
	"delibera/internal/store/runs"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

const alwaysGated = `{"templateId":"code-review","question":"Merge?","options":{"approval":"always"}}`

func parkDebate(t *testing.T, node *apptest.Node, body string) api.Debate {
	t.Helper()
	d := apptest.As[api.Debate](node.Post("/debates", body), http.StatusAccepted)
	require.Equal(t, run.AwaitingApproval, d.Status)
	require.NotEmpty(t, d.PendingApproval.RequestID)
	return d
}

func answerGate(client *apptest.Client, d api.Debate, decision, requestID string) apptest.Reply {
	return client.Post(apptest.Path(d.DebateID)+"/approve", fmt.Sprintf(`{"decision":%q,"requestId":%q}`, decision, requestID))
}

func TestAParkedDebateOutlivesEveryProcessAndFinishesOnAnotherWorker(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	worker, node := cluster.Worker(), cluster.API()
	d := parkDebate(t, node, alwaysGated)
	worker.Stop()
	node.Stop()
	paid := len(cluster.Model.Calls())

	node = cluster.API()
	assert.Equal(t, d.PendingApproval, node.Debate(d.DebateID).PendingApproval)
	reply := node.Post(apptest.Path(d.DebateID)+"/approve", `{"decision":"steer","steeringNote":"Mind the rollback."}`)
	assert.Equal(t, run.Pending, apptest.As[api.Debate](reply, http.StatusOK).Status)
	cluster.Worker()

	assert.Equal(t, []api.EventName{api.EventRound, api.EventApproval, api.EventDecision, api.EventCompleted},
		apptest.Names(node.Stream(d.DebateID).Rest()))
	verdict := node.Debate(d.DebateID).Verdict
	assert.Equal(t, "Merge", verdict.Recommendation)
	assert.Equal(t, &council.Approval{Decision: "STEER", Note: "Mind the rollback."}, verdict.Approval)
	require.Len(t, cluster.Model.Calls(), paid+1)
	assert.Contains(t, cluster.Model.Calls()[paid].Text(), "Mind the rollback.")
	assert.Contains(t, node.Get(apptest.Path(d.DebateID)+"/export/markdown").Body, "Mind the rollback.")
}

func TestAGateTakesOneDecisionAndRefusesBadOnes(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	d := parkDebate(t, node, alwaysGated)
	request := d.PendingApproval.RequestID

	assert.Contains(t, answerGate(node.Client, d, "maybe", "").Problem(http.StatusBadRequest).Errors, "decision")
	assert.Contains(t, answerGate(node.Client, d, "STEER", "").Problem(http.StatusBadRequest).Errors, "steeringNote")
	answerGate(node.Client, d, "APPROVE", "another").Problem(http.StatusNotFound)
	answerGate(node.With("X-Tenant-Id", "other"), d, "APPROVE", request).Problem(http.StatusNotFound)
	node.Get(apptest.Path(d.DebateID) + "/result").Problem(http.StatusConflict)

	require.Equal(t, http.StatusOK, answerGate(node.Client, d, "REJECT", request).Status)

	verdict := node.Await(d.DebateID).Verdict
	assert.Equal(t, "Escalate", verdict.Recommendation)
	assert.Contains(t, verdict.HeldBecause, "rejected")
	assert.Equal(t, http.StatusOK, answerGate(node.Client, d, "REJECT", request).Status)
	answerGate(node.Client, d, "APPROVE", request).Problem(http.StatusConflict)
	answerGate(node.Client, d, "APPROVE", "").Problem(http.StatusNotFound)

	open := parkDebate(t, node, `{"question":"Tabs?","options":{"approval":"Always"}}`)
	require.Equal(t, http.StatusOK, answerGate(node.Client, open, "REJECT", "").Status)
	assert.Equal(t, run.Cancelled, node.Await(open.DebateID).Status)

	retried := apptest.As[api.Debate](node.Post(apptest.Path(open.DebateID)+"/retry", ""), http.StatusAccepted)
	testenv.Until(t, "the retry asks again", func() bool { return node.Debate(retried.DebateID).Status == run.AwaitingApproval })
	answerGate(node.Client, retried, "REJECT", open.PendingApproval.RequestID).Problem(http.StatusNotFound)
	require.Equal(t, http.StatusOK, answerGate(node.Client, retried, "APPROVE", "").Status)
	assert.Equal(t, run.Completed, node.Await(retried.DebateID).Status)
}

func TestOnSplitAsksOnlyAboutAHoldingOutcomeOrADegradedCouncil(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		if ask.Question == "Degraded?" && ask.Role == "QA" {
			return llmtest.Response{Status: http.StatusBadRequest, Error: "prompt refused"}
		}
		return spotDefect(ask)
	}))
	const form = `{"templateId":"code-review","question":%q,"inputData":{"diff":%q},"options":{"approval":"OnSplit"}}`

	assert.Equal(t, http.StatusCreated, node.Post("/debates", fmt.Sprintf(form, "Clean?", "+fine")).Status)
	assert.Contains(t, parkDebate(t, node, fmt.Sprintf(form, "Degraded?", "+fine")).PendingApproval.Reason, "degraded")

	held := parkDebate(t, node, fmt.Sprintf(form, "Held?", diffWithDefect(0)))
	assert.Contains(t, held.PendingApproval.Subject, "Approving waives F1, and the outcome is then Merge.")
	require.Equal(t, http.StatusOK, answerGate(node.Client, held, "APPROVE", "").Status)
	assert.Equal(t, "Merge", node.Await(held.DebateID).Verdict.Recommendation)
}

func TestAParkedDebateCountsAgainstTheCapUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree, func(c *config.Config) { c.StreamMaxlen, c.WorkerConcurrency = 2, 1 })
	d := parkDebate(t, node, alwaysGated)
	parkDebate(t, node, alwaysGated)
	node.Post("/debates/async", alwaysGated).Problem(http.StatusTooManyRequests)

	require.Equal(t, http.StatusNoContent, node.Delete(apptest.Path(d.DebateID)).Status)

	answerGate(node.Client, d, "APPROVE", d.PendingApproval.RequestID).Problem(http.StatusNotFound)
	assert.Equal(t, run.Cancelled, node.Await(d.DebateID).Status)
	node.Create(alwaysGated)
}

// gateStore is the cluster's store, in which a run may wait so long.
func gateStore(t *testing.T, cluster *apptest.Cluster, maxWait time.Duration) *runs.Store {
	t.Helper()
	db, err := store.Open(cluster.Config.RedisURL, cluster.Config.KeyPrefix)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return runs.New(db, runs.Options{MaxLen: 100, StateTTL: time.Hour, MaxWait: maxWait})
}

// parkByHand does a worker's part: it takes the one queued run to a gate.
func parkByHand(t *testing.T, s *runs.Store, position int, step run.Step) (requestID string) {
	t.Helper()
	consumer := s.Consumer(string(step))
	defer consumer.Close()
	claims, _, err := consumer.Take(t.Context(), run.Want{Token: string(step), Lease: time.Hour, Count: 1})
	require.NoError(t, err)
	claim := claims[0]
	gate := run.NewEntry(run.TypeGate, step)
	gate.Data = []byte(`{}`)
	require.NoError(t, consumer.Append(t.Context(), claim.Lease, position, gate, run.Usage{}))
	return gate.ID
}

func TestAnApprovalSentAgainLeavesTheNextGateShut(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	node, s := cluster.API(), gateStore(t, cluster, time.Hour)
	d := node.Create(alwaysGated)
	first := parkByHand(t, s, 0, "first")
	require.Equal(t, http.StatusOK, answerGate(node.Client, d, "APPROVE", first).Status)
	second := parkByHand(t, s, 2, "second")

	again := apptest.As[api.Debate](answerGate(node.Client, d, "APPROVE", first), http.StatusOK)

	require.Equal(t, run.AwaitingApproval, again.Status)
	assert.Equal(t, second, again.PendingApproval.RequestID)
}

func TestADecisionSentAgainWithAnotherNoteIsAConflict(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	d := parkDebate(t, node, alwaysGated)
	steer := func(note string) apptest.Reply {
		return node.Post(apptest.Path(d.DebateID)+"/approve", fmt.Sprintf(`{"decision":"STEER","steeringNote":%q,"requestId":%q}`, note, d.PendingApproval.RequestID))
	}
	require.Equal(t, http.StatusOK, steer("Mind the rollback.").Status)

	assert.Equal(t, http.StatusOK, steer("Mind the rollback. ").Status)
	assert.Contains(t, steer("Mind the cost.").Problem(http.StatusConflict).Detail, "another note")
}

func TestADebateThatNobodyDecidesFailsAfterMaxWait(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree, func(c *config.Config) { c.MaxWait = 2 * time.Second })
	node := cluster.API()
	d := node.Create(alwaysGated)

	request := parkByHand(t, gateStore(t, cluster, 2*time.Second), 0, "gate")

	assert.Contains(t, node.Await(d.DebateID).ErrorMessage, "DELIBERA_MAX_WAIT")
	answerGate(node.Client, d, "APPROVE", request).Problem(http.StatusNotFound)
}

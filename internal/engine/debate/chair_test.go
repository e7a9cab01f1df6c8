package debate_test

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func chairSays(response llmtest.Response) script {
	return func(ask debatetest.Ask) llmtest.Response {
		if ask.Model == "chair" {
			return response
		}
		return vote(ask, "Reject")
	}
}

func TestAChairmanThatIsRefusedFailsTheDebateUnlessItHasAFallback(t *testing.T) {
	t.Parallel()
	for status, cause := range map[int]string{http.StatusPaymentRequired: "no credit", http.StatusNotFound: "model retired"} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 3, chairSays(refusal(status, cause)))

			_, err := f.run()

			require.ErrorContains(t, err, "test/chair")
			require.ErrorContains(t, err, strconv.Itoa(status))
			require.ErrorContains(t, err, cause)
			assert.Len(t, f.asks(council.Chairman), 1)
			assert.Len(t, f.log.Of(debate.TypeTurn), 3)
			assert.Empty(t, f.log.Of(debate.TypeRuling))

			f = newFixture(t, 3, chairSays(refusal(status, cause)))
			chair := model("chair")
			chair.Fallback = new(model("deputy"))
			f.spec.Models[council.Chairman] = chair

			verdict := f.complete().Verdict

			assert.Equal(t, "The chairman's rationale.", verdict.Rationale)
			assert.NotContains(t, verdict.Text(), cause)
			asks := f.asks(council.Chairman)
			require.Len(t, asks, 2)
			assert.Equal(t, "deputy", asks[1].Model)
		})
	}
}

func TestTheChairmanMayObjectButCannotChangeTheOutcome(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, chairSays(llmtest.Response{Text: `{"vote":"Merge","winner":"Merge","answer":"Merge",
		"recommendation":"Merge","disposition":"Approving","rationale":"I rule Merge.","objection":"They are wrong."}`}))

	result := f.complete()

	assert.EqualValues(t, "Reject", result.Voting.Winner)
	assert.Equal(t, "Reject", result.Verdict.Recommendation)
	assert.Equal(t, council.Rejecting, result.Verdict.Disposition)
	assert.Equal(t, "They are wrong.", result.Verdict.Objection)
}

func TestWithNoChairmanTheRationaleComesFromTheLastRoundsWinningBallots(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Round == 2 && ask.Role != "Ada" {
			return vote(ask, "Reject")
		}
		return agree(ask)
	})
	f.spec.Rounds, f.spec.Council.Chair = 2, nil

	verdict := f.complete().Verdict

	assert.Equal(t, "Reject", verdict.Recommendation)
	assert.Contains(t, verdict.Rationale, "Reason of Bob in round 2.")
	assert.NotContains(t, verdict.Rationale, "Reason of Ada")
	assert.Empty(t, f.asks(council.Chairman))
	assert.Contains(t, f.transcript().Rounds[1].ChairmanSummary, "Bob moved from Merge to Reject")
}

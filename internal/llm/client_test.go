package llm_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

func bubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, test)
}

func TestBackoffDoublesToACeilingWithJitter(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, append(slices.Repeat([]step{fails(503)}, 12), says(vote))...)
		_, err := f.ask(t.Context())
		require.NoError(t, err)

		gaps := map[time.Duration]bool{}
		for i, limit := 1, 500*time.Millisecond; i < len(f.main.times); i, limit = i+1, min(2*limit, 12*time.Second) {
			gap := f.main.times[i].Sub(f.main.times[i-1])
			assert.GreaterOrEqual(t, gap, limit/2)
			assert.Less(t, gap, limit+time.Second/4)
			gaps[gap] = true
		}
		assert.Greater(t, len(gaps), 6, "even at the ceiling, the waits differ")
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{err: &llm.Error{Fault: llm.Unavailable, Status: 429, RetryAfter: 3 * time.Second, Message: "slow down"}}, says(vote))
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.WithinRange(t, f.main.times[1], f.main.times[0].Add(3*time.Second), f.main.times[0].Add(4*time.Second))
		assert.Equal(t, []string{"backing off: HTTP 429: slow down", ""}, f.waits)
	})
}

func TestPatienceEndsOnTimeWhateverTheServerAdvises(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{err: &llm.Error{Fault: llm.Unavailable, RetryAfter: 24 * time.Hour, Message: "busy"}})
		start := time.Now()
		_, err := f.ask(t.Context())
		require.EqualError(t, err, "main/big: still unavailable after 15m0s: busy")
		assert.Equal(t, patience, time.Since(start))
		assert.Equal(t, []llm.Bill{{}}, f.bills)
	})
}

func TestOneRateLimitDoesNotChangeWhoAnswers(t *testing.T) {
	bubble(t, func(t *testing.T) {
		answer, err := newFixture(t, fails(429), says(vote)).withFallback(says(vote)).ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "main/big", answer.Model.String())
		assert.InDelta(t, 0.015, answer.Bill.CostUSD, 1e-12)
	})
}

func TestFallbackAnswersInAnOutageAtItsOwnLimitsAndPrice(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{err: &llm.Error{Fault: llm.Unavailable, RetryAfter: time.Hour}}).withFallback(says(vote))
		start := time.Now()
		answer, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "spare/small", answer.Model.String())
		assert.InDelta(t, 0.0012, answer.Bill.CostUSD, 1e-12)
		assert.Equal(t, 500, f.spare.requests[0].MaxOutputTokens)
		assert.Less(t, time.Since(start), 5*time.Second)
	})
}

func TestPermanentErrorGoesToTheFallbackWithNoRetry(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(400)).withFallback(says(vote))
		answer, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "spare/small", answer.Model.String())
		assert.Len(t, f.main.requests, 1)
		assert.Equal(t, []llm.Bill{{}}, f.bills)
	})
}

func TestGivingUpNamesEachModelStatusAndCause(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(400)).withFallback(fails(422))
		_, err := f.ask(t.Context())
		require.Equal(t, llm.Failure{Model: "spare/small", Fault: llm.Rejected, Cause: "HTTP 422: no (after main/big: HTTP 400: no)"}, err)
		assert.Empty(t, f.accepted, "an error's text is never an answer")
	})
}

func TestOverflowIsNotPassedToTheFallback(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{err: &llm.Error{Fault: llm.Overflow, Message: "too long"}}).withFallback(says(vote))
		_, err := f.ask(t.Context())
		require.EqualError(t, err, "main/big: too long")
	})
}

func TestHaltEndsABackoffAndRecordsNoFailure(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(503))
		start, cause := time.Now(), f.haltAfter(time.Second/10)
		_, err := f.ask(t.Context())
		require.ErrorIs(t, err, cause)
		assert.Equal(t, time.Second/10, time.Since(start))
		assert.Empty(t, f.failures)
	})
}

func TestHaltLetsTheAttemptInFlightFinish(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says(vote))
		_ = f.haltAfter(latency / 2)
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.JSONEq(t, vote, f.accepted)
	})
}

func TestHaltRecordsAPaidFailureButStartsNoRepair(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says("hmm"), says(vote))
		cause := f.haltAfter(latency / 2)
		_, err := f.ask(t.Context())
		require.ErrorIs(t, err, cause)
		assert.Equal(t, []llm.Fault{llm.Invalid}, f.faults())
	})
}

func TestCancellationIsNotTheModelsFailure(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, cancel)
		_, err := f.ask(ctx)
		require.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, f.failures)
	})
}

func TestPastFailuresAreNotPaidForAgain(t *testing.T) {
	bubble(t, func(t *testing.T) {
		unbroken := newFixture(t, says("hmm"))
		_, want := unbroken.ask(t.Context())
		require.Len(t, unbroken.failures, 2)

		resumed := newFixture(t, says("hmm"))
		resumed.call.Past = unbroken.failures[:1]
		_, err := resumed.ask(t.Context())
		assert.Equal(t, want, err)
		assert.Equal(t, unbroken.main.requests[1:], resumed.main.requests)

		spent := newFixture(t, says(vote))
		spent.call.Past = unbroken.failures
		_, err = spent.ask(t.Context())
		assert.Equal(t, want, err)
		assert.Empty(t, spent.main.requests)
	})
}

func TestFailureThatCannotBeRecordedEndsTheCall(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says("hmm"), says(vote))
		f.failedErr = errors.New("fenced")
		_, err := f.ask(t.Context())
		require.ErrorIs(t, err, f.failedErr)
		assert.Len(t, f.main.requests, 1)
	})
}

package llm_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

// crowd makes one call for each of many runs, all at once, and returns their errors.
func (f *fixture) crowd(ctx context.Context, runs int) []error {
	errs := make([]error, runs)
	var wg sync.WaitGroup
	for i := range runs {
		call := f.callOf(fmt.Sprint("run", i))
		wg.Go(func() { _, errs[i] = f.queued(ctx, call) })
	}
	wg.Wait()
	return errs
}

func (f *fixture) callOf(run string) llm.Call {
	call := f.call
	call.Order, call.Since, call.Accept = run, time.Now(), func(string) error { return nil }
	return call
}

func TestAnOutageFailsNoRunAndIsProbedOftenByOneCallAtATime(t *testing.T) {
	for _, status := range []int{401, 402, 429, 500, 503, 504} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, step{delay: latency, err: &llm.Error{Fault: llm.FaultOf(status), Status: status, RetryAfter: time.Hour, Billed: status == 504}})
				f.main.mendedAt = time.Now().Add(10 * time.Minute)

				const runs = 50
				require.NoError(t, errors.Join(f.crowd(t.Context(), runs)...))

				probes := f.main.times[runs-1 : len(f.main.times)-runs]
				for i := 1; i < len(probes); i++ {
					assert.WithinRange(t, probes[i], probes[i-1].Add(latency), probes[i-1].Add(15*time.Second))
				}
				assert.Empty(t, f.pauses.Causes())
			})
		})
	}
}

func TestACallWaitsInPlaceOnlyForABriefOutage(t *testing.T) {
	for status, longest := range map[int]time.Duration{503: 5 * time.Second, 401: 0} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f, start := newFixture(t, fails(status)), time.Now()
				_, err := f.client().Ask(t.Context(), f.call)

				var paused *llm.Paused
				require.ErrorAs(t, err, &paused)
				assert.Equal(t, []string{"main/big"}, paused.Names)
				assert.Equal(t, fmt.Sprintf("main/big is paused, backing off: HTTP %d: no", status), paused.Cause)
				assert.LessOrEqual(t, time.Since(start), longest)
				assert.Equal(t, status == 401, paused.Until.IsZero(), "patience is not for a fault that an operator must mend")
				assert.Empty(t, f.failures)
			})
		})
	}
}

func TestWithNoOperatorABadKeyFailsAtOnce(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(401))
		f.pauses = llm.NewPauses(llm.PausePolicy{Patience: patience})
		_, err := f.client().Ask(t.Context(), f.call)
		require.Equal(t, llm.Failure{Model: "main/big", Fault: llm.Denied, Cause: "HTTP 401: no"}, err)
	})
}

func TestAWorkerWithoutTheProviderLeavesTheCallToOthers(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says(vote)).withFallback(says(vote))
		_, err := llm.NewClient(nil, llm.Policy{Pauses: f.pauses}).Ask(t.Context(), f.call)

		var paused *llm.Paused
		require.ErrorAs(t, err, &paused)
		assert.Equal(t, []string{"main/big", "spare/small"}, paused.Names)
		assert.Contains(t, paused.Cause, `no provider named "main"`)
	})
}

func TestAFaultOfOneRequestPausesNothing(t *testing.T) {
	for _, status := range []int{400, 500} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, fails(status))
				_, err := f.client().Ask(t.Context(), f.call)
				require.ErrorAs(t, err, new(llm.Failure))
				assert.Empty(t, f.pauses.Causes())
			})
		})
	}
}

// A fussy provider gives 504 for every real prompt, and answers a short one.
type fussy struct{ *script }

func (f fussy) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if req.System == "" {
		return (&script{steps: []step{says("OK")}}).Stream(ctx, req)
	}
	return f.script.Stream(ctx, req)
}

func TestPromptsThatBreakAServerAreChargedAndBoundedAndHoldUpNoOthers(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{delay: latency, err: &llm.Error{Fault: llm.Broken, Status: 504, Billed: true}})
		f.provider = fussy{f.main}
		start := time.Now()
		for _, err := range f.crowd(t.Context(), 10) {
			require.ErrorAs(t, err, new(llm.Failure))
		}
		assert.Less(t, time.Since(start), 20*time.Second)
		assert.Len(t, f.main.requests, 30)
		require.Len(t, f.bills, 30)
		assert.Equal(t, f.call.Prompt.Tokens(), f.bills[0].InputTokens)
		assert.True(t, f.bills[0].Estimated)
	})
}

func TestAnOverloadAfterOnlyTokenCountsIsAnOutage(t *testing.T) {
	bubble(t, func(t *testing.T) {
		overloaded := fails(529)
		overloaded.chunks = []llm.Chunk{{Usage: llm.Usage{InputTokens: 1000}}}
		f := newFixture(t, append(slices.Repeat([]step{overloaded}, 5), says(vote))...)
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Empty(t, f.failures)
	})
}

func TestThePausesCauseShowsOtherRunsNothingOfThePrompt(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{err: &llm.Error{Fault: llm.Unavailable, Status: 503, Message: "too busy for:Northern Widget"}})
		_, _ = f.client().Ask(t.Context(), f.call)
		assert.Equal(t, map[string]string{"main/big": "HTTP 503: too busy for:[the rest quotes the prompt]"}, f.pauses.Causes())
	})
}

func TestACutOffReplyNamesTheBudgetIfThatSetItsLimit(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{chunks: []llm.Chunk{{Thinking: "hm", Stop: llm.StopLength}}})
		f.call.Model.ThinkingTokens = 3000
		f.call.Reserve = func(_ context.Context, least, _ int) (int, error) { return least, nil }
		_, _ = f.ask(t.Context())
		assert.Contains(t, f.failures[0].Cause, "raise the token budget")
	})
}

func TestPatienceCountsFromWhenARunWasQueued(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(503))
		_, err := f.queued(t.Context(), f.callOf("first"))
		require.ErrorContains(t, err, "still unavailable")

		start := time.Now()
		_, err = f.queued(t.Context(), f.callOf("second"))
		require.ErrorContains(t, err, "still unavailable")
		assert.Equal(t, patience, time.Since(start))
	})
}

func TestARunWithNoPatienceStillTriesOnce(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(503), says(vote))
		f.pauses = llm.NewPauses(llm.PausePolicy{})
		_, err := f.queued(t.Context(), f.callOf("first"))
		require.ErrorContains(t, err, "still unavailable")

		time.Sleep(time.Millisecond)
		_, err = f.queued(t.Context(), f.callOf("second"))
		require.NoError(t, err)
	})
}

func TestCallsThatWaitedForPermitsDoNotReachAModelThatWasPausedMeanwhile(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(401))
		var wg sync.WaitGroup
		for i := range 5 {
			f.policy.Permits = &turnstile{wait: time.Duration(i+1) * time.Millisecond}
			client, call := f.client(), f.callOf(fmt.Sprint("run", i))
			wg.Go(func() {
				_, err := client.Ask(t.Context(), call)
				assert.ErrorAs(t, err, new(*llm.Paused))
			})
		}
		wg.Wait()
		assert.Len(t, f.main.requests, 1)
	})
}

func TestAPauseThatNobodyProbesLapses(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(401))
		_, _ = f.client().Ask(t.Context(), f.call)
		assert.Equal(t, map[string]string{"main/big": "HTTP 401: no"}, f.pauses.Causes())
		time.Sleep(time.Minute)
		assert.Empty(t, f.pauses.Causes())
	})
}

func TestSilenceIsShownAndThenTheCallIsMadeAgain(t *testing.T) {
	for name, begun := range map[string][]llm.Chunk{"from the start": nil, "midway": {{Text: "{"}}} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, step{chunks: begun, hang: true}, says(vote))
				f.policy.StallTimeout = 70 * time.Second
				_, err := f.ask(t.Context())
				require.NoError(t, err)

				assert.Equal(t, []string{"silent for 30s", "silent for 1m0s", ""}, f.waits[:3])
				assert.InDelta(t, 70+len(begun), f.main.times[1].Sub(f.main.times[0]).Seconds(), 0.5)
				assert.Contains(t, f.failures[0].Cause, "DELIBERA_STALL_TIMEOUT")
				assert.Positive(t, f.bills[0].InputTokens)
			})
		})
	}
}

func TestALongReplyThatKeepsComingIsNoStall(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{chunks: append(slices.Repeat([]llm.Chunk{{Thinking: "hm"}}, 100), says(vote).chunks...)})
		f.policy.StallTimeout = 2 * latency
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Empty(t, f.waits)
		assert.Empty(t, f.failures)
	})
}

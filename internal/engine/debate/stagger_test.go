package debate_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func (f *fixture) priced(price *llm.Price) *fixture {
	for role, m := range f.oneModel().spec.Models {
		m.Price = price
		f.spec.Models[role] = m
	}
	return f
}

var cachePriced = &llm.Price{Input: 3, Output: 15, CachedInput: new(0.3)}

type askFunc func(context.Context, llm.Call) (llm.Answer, error)

func (ask askFunc) Ask(ctx context.Context, call llm.Call) (llm.Answer, error) { return ask(ctx, call) }

func TestSeatsWaitOnlyUntilTheFirstHasBegunOrEnded(t *testing.T) {
	t.Parallel()
	const second = time.Second
	paused := errors.New("the provider is paused")
	begins := func(call llm.Call, _ context.CancelCauseFunc) {
		time.Sleep(second)
		if call.Began != nil {
			call.Began()
		}
		time.Sleep(time.Hour)
	}
	for name, c := range map[string]struct {
		price *llm.Price
		files int
		first func(call llm.Call, drain context.CancelCauseFunc)
		// starts are when the other seats call their model.
		starts []time.Duration
	}{
		"it begins":       {cachePriced, 10, begins, []time.Duration{second, second}},
		"no price":        {nil, 10, begins, []time.Duration{0, 0}},
		"no cached price": {&llm.Price{Input: 3}, 10, begins, []time.Duration{0, 0}},
		"a short input":   {cachePriced, 1, begins, []time.Duration{0, 0}},
		"it ends at once": {cachePriced, 10, func(llm.Call, context.CancelCauseFunc) {}, []time.Duration{0, 0}},
		"it is silent":    {cachePriced, 10, func(llm.Call, context.CancelCauseFunc) { time.Sleep(time.Hour) }, []time.Duration{20 * second, 20 * second}},
		"its attempt fails": {cachePriced, 10, func(call llm.Call, _ context.CancelCauseFunc) {
			time.Sleep(second)
			assert.NoError(t, call.Watcher.Failed(t.Context(), llm.Failure{Fault: llm.Broken}, llm.Bill{}))
			time.Sleep(time.Hour)
		}, []time.Duration{second, second}},
		"the worker drains": {cachePriced, 10, func(_ llm.Call, drain context.CancelCauseFunc) {
			time.Sleep(second)
			drain(run.ErrDraining)
			time.Sleep(time.Hour)
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 3, agree).read(c.files, 128_000).priced(c.price)
			synctest.Test(t, func(t *testing.T) {
				drain, stop := context.WithCancelCause(t.Context())
				start, started := time.Now(), make(chan time.Duration, 2)
				var calls atomic.Int32
				engine := debate.Engine{Models: askFunc(func(_ context.Context, call llm.Call) (llm.Answer, error) {
					if calls.Add(1) == 1 {
						c.first(call, stop)
					} else {
						started <- time.Since(start)
					}
					return llm.Answer{}, paused
				})}

				_, err := engine.RunSpec(t.Context(), run.Header{}, f.spec, run.NewJournal(drain, f.log, nil))

				require.ErrorIs(t, err, paused)
				assert.Empty(t, f.log.Of(debate.TypeTurn))
				require.Len(t, started, len(c.starts))
				for _, want := range c.starts {
					assert.Equal(t, want, <-started)
				}
			})
		})
	}
}

func TestAResumedRoundWaitsForNoSeatThatHasAnswered(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, agree).read(10, 128_000).priced(cachePriced)
	f.complete()
	f.log.Entries = f.log.Entries[:1]
	ctx, cancel := context.WithTimeout(t.Context(), 19*time.Second) // less than a seat would wait
	defer cancel()

	result, err := f.runUntil(ctx, t.Context())

	require.NoError(t, err)
	assert.Equal(t, 3, result.Voting.TotalVotes)
	assert.Len(t, f.server.Calls(), 4+3)
}

func TestEveryTurnHasOneSchemaAndFieldsThatMeanNothingYetAreIgnored(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Round != 1 {
			return agree(ask)
		}
		if ask.Repair {
			return refusal(http.StatusBadRequest, "no repair is needed")
		}
		return llmtest.Response{Text: `{"argument": "Fine.", "vote": "Merge", "citations": "none",
			"findings": [{"severity": "Minor", "description": "Odd.", "quote": "` + defect + `"}],
			"supports": ["F1", "all of it"], "duplicates": [{"id": "F1", "sameAs": "F2"}],
			"challenges": [{"id": "F1", "reason": "Wrong.", "severity": "Blocker"}]}`}
	}).read(1, 16_000)
	f.spec.Rounds = 2

	verdict := f.complete().Verdict

	assert.Equal(t, "Merge", verdict.Recommendation)
	assert.False(t, verdict.Degraded)
	require.Len(t, verdict.Findings, 1)
	assert.Empty(t, verdict.Findings[0].ChallengedBy)
	blind, second := f.asks("Ada")[0], f.asks("Bob")[1]
	assert.JSONEq(t, string(blind.Schema), string(second.Schema))
	assert.Contains(t, blind.Text(), `"supports", "challenges", "duplicates": []`)
	assert.NotContains(t, blind.Text(), "reasoning")
}

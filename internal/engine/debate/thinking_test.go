package debate_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// think gives every model room to think, for replies of up to 25,000 tokens.
func (f *fixture) think() *fixture {
	for role, m := range f.spec.Models {
		m.ThinkingTokens = 25_000 - m.MaxOutputTokens
		f.spec.Models[role] = m
	}
	return f
}

// oneModel seats the whole council on one model, with the default limits.
func (f *fixture) oneModel() *fixture {
	for role, m := range f.spec.Models {
		m.Name, m.MaxOutputTokens = "shared", 2048
		f.spec.Models[role] = m
	}
	return f.think()
}

// thinksFor is a model that needs so many tokens for each reply.
func thinksFor(tokens int) script {
	return func(ask debatetest.Ask) llmtest.Response {
		response := agree(ask)
		if ask.MaxOutputTokens < tokens {
			response = llmtest.Response{Thinking: "Hm.", Stop: llm.StopLength}
		}
		response.Usage = llm.Usage{InputTokens: len(ask.Text()) / 4, OutputTokens: min(tokens, ask.MaxOutputTokens)}
		return response
	}
}

// limits are the output limits of the calls for a role.
func (f *fixture) limits(role council.Role) (limits []int) {
	for _, ask := range f.asks(role) {
		limits = append(limits, ask.MaxOutputTokens)
	}
	return limits
}

func TestAModelThatThinksAnswersAtItsFirstCall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ thinks, files, window, budget int }{
		{thinks: 20_000, files: 2, window: 128_000},
		{thinks: 20_000, files: 2, window: 128_000, budget: 200_000},
		{thinks: 20_000, files: 330, window: 128_000},
		{thinks: 12_000, files: 2, window: 16_384},
		{thinks: 6000, files: 32, window: 16_384},
		{thinks: 6000, files: 100, window: 16_384, budget: 1_000_000},
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 3, thinksFor(c.thinks)).read(c.files, c.window).oneModel()
			f.spec.TokenBudget = c.budget

			assert.False(t, f.complete().Verdict.Degraded)
			assert.Empty(t, f.log.Of(modelstep.TypeAttempt))
		})
	}
}

func TestRoomToThinkAddsFewPartsAndNothingToTheLeastBudget(t *testing.T) {
	t.Parallel()
	plain, thinking := newFixture(t, 1, agree).read(300, 16_384).oneModel(), newFixture(t, 1, agree).read(300, 16_384).oneModel()
	for role, m := range plain.spec.Models {
		m.ThinkingTokens = 0
		plain.spec.Models[role] = m
	}

	plain.complete()
	thinking.complete()

	assert.Equal(t, plain.spec.MinBudget(), thinking.spec.MinBudget())
	assert.LessOrEqual(t, len(thinking.adasReadings()), len(plain.adasReadings())*4/3)
}

func TestAReplyCutOffByTheWindowIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, thinksFor(20_000)).read(2, 16_384).oneModel()

	_, err := f.run()

	require.ErrorContains(t, err, "cut off")
	assert.Len(t, f.server.Calls(), 1)
}

func TestDoubledRoomIsKeptForEverySeatAndTheChairmanAfterATakeover(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" {
			return thinksFor(30_000)(ask)
		}
		return agree(ask)
	}).read(2, 128_000).oneModel()
	f.spec.Rounds = 2
	drain, stop := context.WithCancelCause(t.Context())
	f.log.Refuse = func(e run.Entry) error {
		if e.Type == debate.TypeRound {
			stop(run.ErrDraining)
		}
		return nil
	}
	_, err := f.runUntil(t.Context(), drain)
	require.ErrorIs(t, err, run.ErrDraining)

	f.complete()

	assert.Equal(t, []int{25_000, 50_000, 50_000}, f.limits("Ada"))
	assert.Equal(t, 50_000, f.limits("Bob")[1])
	assert.Equal(t, []int{50_000}, f.limits(council.Chairman))
}

func TestAServerThatRefusesRoomToThinkIsAskedWithoutItFromThenOn(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, func(ask debatetest.Ask) llmtest.Response {
		// A server that states its window is sent what is left of it by the provider, before the engine hears of it.
		if len(ask.Text())/4+ask.MaxOutputTokens > 8192 {
			return refusal(http.StatusBadRequest, "The request exceeds the context window.")
		}
		return agree(ask)
	}).read(10, 128_000).oneModel()
	f.spec.Rounds = 2
	f.spec.TokenBudget = 1_000_000

	assert.False(t, f.complete().Verdict.Degraded)

	assert.Equal(t, []int{25_000, 2048, 2048}, f.limits("Ada"))
	assert.Equal(t, f.asks("Ada")[0].Text(), f.asks("Ada")[1].Text())
	assert.Equal(t, []int{2048}, f.limits(council.Chairman))
}

func TestAPromptThatWasItselfTooLongCostsNoRoomToThink(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, func(ask debatetest.Ask) llmtest.Response {
		if len(ask.Text()) > 200_000 {
			return tooLong()
		}
		return thinksFor(20_000)(ask)
	}).read(220, 128_000).oneModel()

	assert.False(t, f.complete().Verdict.Degraded)
	assert.Equal(t, []int{25_000, 2048, 25_000}, f.limits("Ada")[:3])
}

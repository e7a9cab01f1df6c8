package debate_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/evidence"
	"delibera/internal/llm"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func TestAStrategyOpensOnceAndThenRepeatsItsLastTwoPhases(t *testing.T) {
	t.Parallel()
	for strategy, phases := range map[council.Strategy][3]string{
		council.Standard:  {"answer", "critique", "improve"},
		council.Critique:  {"position", "attack", "defend"},
		council.Consensus: {"perspective", "common ground", "joint proposal"},
	} {
		want := []string{phases[0]}
		for len(want) < council.MaxRounds {
			want = append(want, phases[1], phases[2])
		}
		for _, rounds := range []int{1, 2, 3, 4, council.MaxRounds} {
			t.Run(fmt.Sprint(strategy, "/", rounds), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, 2, agree)
				f.follow(strategy)
				f.spec.Rounds = rounds

				result := f.complete()

				assert.Equal(t, debate.StopMaxRounds, result.StopReason)
				held, asks := f.transcript().Rounds, f.asks("Ada")
				require.Len(t, held, rounds)
				require.Len(t, asks, rounds)
				for i, round := range held {
					assert.Equal(t, i+1, round.RoundNumber)
					assert.Equal(t, want[i], round.Phase)
					assert.Equal(t, i+1 == rounds, round.IsFinal)
					assert.Contains(t, asks[i].Text(), ": "+want[i]+".")
				}
			})
		}
	}
}

func TestRoundOneIsBlindEvenToAnswersAlreadyStored(t *testing.T) {
	t.Parallel()
	whole := newFixture(t, 3, agree)
	whole.complete()
	f := newFixture(t, 3, agree)
	f.log.Entries = whole.log.All()[:2]

	f.complete()

	late := debatetest.Parse(f.server.Calls()[0])
	require.Equal(t, 1, late.Round)
	assert.NotContains(t, late.Text(), "Argument of")
}

func TestPeersAndTheChairmanReadTheLastRoundWithoutNames(t *testing.T) {
	t.Parallel()
	words := map[council.Role]string{"Ada": "amber", "Bob": "beryl", "Cyd": "coral"}
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Argument, reply.Reason = fmt.Sprint(words[ask.Role], ask.Round), "Because."
		return reply.Response()
	})
	f.spec.Rounds = 3

	f.complete()

	ada, chair := f.asks("Ada")[2], f.asks(council.Chairman)[0]
	peers := shown(ada)
	require.Len(t, peers, 2)
	assert.ElementsMatch(t, []string{"beryl2", "coral2"}, []string{peers[0].Text, peers[1].Text})
	assert.Contains(t, ada.Text(), "amber2")
	assert.NotRegexp(t, "Bob|Cyd", ada.Text())
	assert.Len(t, shown(chair), 3)
	assert.NotRegexp(t, "Ada|Bob|Cyd", chair.Text())
}

func TestTheSeedAloneDecidesTheOrderOfPeers(t *testing.T) {
	t.Parallel()
	orders := func(seed int64) (orders [][]llm.Block) {
		f := newFixture(t, 5, agree)
		f.spec.Rounds, f.spec.Seed = 2, seed
		f.complete()
		for _, role := range f.spec.Council.Roles() {
			orders = append(orders, shown(f.asks(role)[1]))
		}
		return orders
	}

	first := orders(1)

	assert.Equal(t, first, orders(1))
	assert.NotEqual(t, first, orders(2))
	leading := map[string]bool{}
	for _, order := range first {
		leading[order[0].Text] = true
	}
	assert.Greater(t, len(leading), 2, "one order for all readers would put at most two answers first")
}

func TestTheMembersOfARoundAreAskedTogether(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int32
	everyone := make(chan struct{})
	release := sync.OnceFunc(func() { close(everyone) })
	f := newFixture(t, 5, func(ask debatetest.Ask) llmtest.Response {
		if arrived.Add(1) == 5 {
			release()
		}
		response := agree(ask)
		response.WaitFor = everyone
		return response
	})

	assert.False(t, f.complete().Verdict.Degraded)
	assert.GreaterOrEqual(t, f.server.Peak(), 5)
}

func TestEveryPromptFitsItsOwnModelWhenPeersWriteAtLength(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]bool{"outcomes": false, "an open question": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 4, func(ask debatetest.Ask) llmtest.Response {
				reply := ask.Reply()
				if ask.Role != "Dee" {
					reply.Argument += strings.Repeat(" On and on, 延々と.", 600)
				}
				if ask.Round == 2 && !ask.Repair {
					reply.Argument, reply.Reason = "", reply.Argument
				}
				return reply.Response()
			})
			input := strings.Repeat("a line of the input\n", 100)
			f.spec.Rounds, f.spec.Input = 2, []evidence.Document{{Name: "diff", Text: input}}
			if open {
				f.spec.Council.Outcomes = nil
			}
			for role, window := range map[council.Role]int{"Ada": 4096, "Bob": 6000, council.Chairman: 4096} {
				m := f.spec.Models[role]
				m.ContextTokens = window
				f.spec.Models[role] = m
			}

			require.False(t, f.complete().Verdict.Degraded)

			for role, m := range f.spec.Models {
				for _, ask := range f.asks(role) {
					assert.LessOrEqual(t, llm.Tokens(ask.Text())+m.MaxOutputTokens, m.ContextTokens, "%s, round %d", role, ask.Round)
					assert.Equal(t, open || role != council.Chairman, strings.Contains(ask.Text(), input))
				}
			}
			ada := f.asks("Ada")[1]
			assert.Len(t, shown(ada), 3, "a peer was dropped")
			assert.Contains(t, ada.Text(), "[cut to fit]")
			assert.Contains(t, ada.Text(), "Argument of Dee in round 1.\n", "a short answer stays whole")
		})
	}
}

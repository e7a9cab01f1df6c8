package debate_test

import (
	"context"
	"fmt"
	"hash/fnv"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/modelstep"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// interrupted is a debate that calls stop once all three calls of round 2 are
// open. They are answered when hold is closed.
func interrupted(t *testing.T, hold <-chan struct{}, stop func(), respond script) *fixture {
	var open atomic.Int32
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		response := respond(ask)
		if ask.Round == 2 {
			response.WaitFor = hold
			if open.Add(1) == 3 {
				stop()
			}
		}
		return response
	})
	f.spec.Rounds = 3
	return f
}

func TestCancellingRecordsNoAbstentionAndNoFailure(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := interrupted(t, make(chan struct{}), cancel, agree)

	_, err := f.runUntil(ctx, t.Context())

	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, f.transcript().Rounds, 1)
	assert.Empty(t, f.transcript().Unclosed())
	assert.Empty(t, f.log.Of(modelstep.TypeAttempt))
}

func TestADrainStoresCallsInFlightStartsNoneAndRecordsNoAbstention(t *testing.T) {
	t.Parallel()
	drain, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	f := interrupted(t, drain.Done(), func() { stop(run.ErrDraining) }, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" && ask.Round == 2 && !ask.Repair {
			return llmtest.Response{Text: "Not JSON."}
		}
		return agree(ask)
	})

	_, err := f.runUntil(t.Context(), drain)

	require.ErrorIs(t, err, run.ErrDraining)
	assert.Len(t, f.server.Calls(), 6)
	stored := f.transcript().Unclosed()
	require.Len(t, stored, 2)
	assert.Empty(t, stored[0].Error+stored[1].Error)

	assert.False(t, f.complete().Verdict.Degraded)
	assert.True(t, f.asks("Ada")[2].Repair, "the next worker goes on with the repair")
	assert.Len(t, f.asks("Bob"), 3)
}

// erratic answers by a hash of the request, so that any change to a prompt or a
// seed changes the debate. Only Ada fails for good, which leaves a quorum.
func erratic(ask debatetest.Ask) llmtest.Response {
	h := fnv.New32a()
	_, _ = h.Write(ask.Body)
	n := int(h.Sum32() >> 8)
	switch {
	case n%4 == 0 && (!ask.Repair || ask.Role == "Ada"):
		return llmtest.Response{Text: "Not JSON."}
	case n%4 == 1 && ask.Role == "Ada":
		return refusal(http.StatusPaymentRequired, "no credit")
	}
	reply := ask.Reply()
	reply.Argument, reply.Rationale = fmt.Sprint("Argument ", n), fmt.Sprint("Rationale ", n)
	if len(ask.Choices) > 0 {
		reply.Vote = ask.Choices[n/4%len(ask.Choices)]
	}
	return reply.Response()
}

func requests(f *fixture) []string {
	var bodies []string
	for _, call := range f.server.Calls() {
		bodies = append(bodies, string(call.Body))
	}
	return bodies
}

// paid counts the entries that stand for a model call: attempts and answers.
func paid(t *testing.T, entries []run.Entry) int {
	return len(slices.DeleteFunc(slices.Clone(entries), func(e run.Entry) bool {
		if !slices.Contains([]run.EntryType{debate.TypeReading, debate.TypeTurn, debate.TypeRequote, debate.TypeRanking, debate.TypeRuling, debate.TypeOutput}, e.Type) {
			return e.Type != modelstep.TypeAttempt
		}
		response, err := run.Decode[struct{ Error string }](e)
		require.NoError(t, err)
		return response.Error != ""
	}))
}

func TestResumingAfterAnyEntryGivesTheSameDebateAndRepeatsNoStoredCall(t *testing.T) {
	t.Parallel()
	for seed := range 6 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			from := func(entries []run.Entry) *fixture {
				f := newFixture(t, 3+seed/4, erratic)
				f.log.Entries = slices.Clone(entries)
				f.spec.Seed, f.spec.Rounds = int64(seed), 2
				f.spec.Council.Voting = []council.Method{council.Majority, council.Borda, council.Weighted}[seed%3]
				if seed%2 == 1 {
					f.spec.Council.Outcomes = nil
				}
				if seed%3 == 2 {
					f.spec.Council.Chair = nil
				}
				return f
			}
			whole := from(nil)
			want := whole.complete()
			log := whole.log.All()

			for stored := 1; stored <= len(log); stored++ {
				f := from(log[:stored])

				require.Equal(t, want, f.complete(), "after %s", log[stored-1].Step)
				require.Equal(t, whole.transcript().Rounds, f.transcript().Rounds)
				require.Len(t, f.log.All(), len(log))
				require.Len(t, requests(f), len(requests(whole))-paid(t, log[:stored]), "after %s", log[stored-1].Step)
				require.Subset(t, requests(whole), requests(f))
			}
		})
	}
}

func TestASpecFromANewerEngineIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, agree)
	f.spec.Engine++

	_, err := f.run()

	require.ErrorIs(t, err, run.ErrTooNew)
	assert.Empty(t, f.server.Calls())
}

package llm_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

func TestThinkingThatUsesUpTheCapIsBilledAndRetriedOnceWithMoreRoom(t *testing.T) {
	bubble(t, func(t *testing.T) {
		usage := llm.Usage{InputTokens: 40, OutputTokens: 1000}
		f := newFixture(t, step{chunks: []llm.Chunk{{Thinking: vote}, {Stop: llm.StopLength, Usage: usage}}})
		_, err := f.ask(t.Context())
		require.ErrorContains(t, err, "main/big: the reply was cut off at 2000 tokens: raise DELIBERA_MAX_OUTPUT_TOKENS")
		assert.Equal(t, []llm.Fault{llm.CutOff, llm.CutOff}, f.faults())
		assert.Equal(t, usage, f.bills[0].Usage)
		assert.Empty(t, f.accepted)
	})
}

func TestPartialTextIsDiscardedAndTheCallRetried(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]error{"no finish marker": nil, "error": fails(500).err, "overload": fails(529).err} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, step{chunks: []llm.Chunk{{Text: `{"vote":`}, {Text: `"Merge"}`}}, err: ending}, says(vote))
				_, err := f.ask(t.Context())
				require.NoError(t, err)
				assert.JSONEq(t, vote, f.accepted)
				assert.Equal(t, []llm.Fault{llm.Broken}, f.faults())
				assert.True(t, f.bills[0].Estimated)
				assert.Equal(t, 6, f.bills[0].OutputTokens)
				assert.Equal(t, f.main.requests[0], f.main.requests[1])
			})
		})
	}
}

func TestBrokenCallIsTriedThreeTimes(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, fails(500))
		_, err := f.ask(t.Context())
		require.EqualError(t, err, "main/big: HTTP 500: no")
		assert.Len(t, f.main.requests, 3)
	})
}

func TestRepairShowsTheModelItsReplyAndTheError(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says("Merge, I think."), says(vote))
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		messages := f.main.requests[1].Messages
		require.Len(t, messages, 3)
		assert.Equal(t, llm.Message{Role: llm.Assistant, Text: "Merge, I think."}, messages[1])
		assert.Contains(t, messages[2].Text, "it is not one object")
	})
}

func TestEveryAttemptIsBilledAndUnknownUsageIsEstimated(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, says("hmm")).withFallback(says("hmm"), step{hang: true})
		_, err := f.ask(t.Context())
		require.ErrorContains(t, err, "no answer within 5m0s")
		require.Equal(t, []llm.Fault{llm.Invalid, llm.Invalid, llm.Invalid, llm.TimedOut}, f.faults())

		sent := f.spare.requests[1].Tokens()
		for i, cost := range []float64{0.015, 0.015, 0.0012, float64(sent) / 1e6} {
			assert.InDelta(t, cost, f.bills[i].CostUSD, 1e-12)
			assert.Equal(t, i == 3, f.bills[i].Estimated)
		}
		assert.Equal(t, sent, f.bills[3].InputTokens)
	})
}

func TestEndlessReplyIsStopped(t *testing.T) {
	bubble(t, func(t *testing.T) {
		half := strings.Repeat("x", llm.MaxReplyBytes/2+1)
		_, err := newFixture(t, step{chunks: []llm.Chunk{{Thinking: half}, {Text: half}}, hang: true}).ask(t.Context())
		require.EqualError(t, err, "main/big: the reply passed the limit of 4 MiB")
	})
}

func TestServersMessageEndsWhereItQuotesThePrompt(t *testing.T) {
	bubble(t, func(t *testing.T) {
		for message, want := range map[string]string{
			"bad input:'buy the Northern Widget Company'": "bad input:'[the rest quotes the prompt]",
			"You sit on a council. is not allowed":        "[the rest quotes the prompt]",
			"the council is not a model":                  "the council is not a model",
			strings.Repeat("é", 1000):                     strings.Repeat("é", 200),
		} {
			_, err := newFixture(t, step{err: &llm.Error{Fault: llm.Rejected, Message: message}}).ask(t.Context())
			assert.EqualError(t, err, "main/big: "+want)
		}
	})
}

package llm_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/llm"
)

func TestTheOutputLimitFollowsWhatTheModelNeedsAndItsServerAllows(t *testing.T) {
	t.Parallel()
	cut := step{chunks: []llm.Chunk{{Thinking: "Hm."}, {Stop: llm.StopLength}}}
	overflow := step{err: &llm.Error{Fault: llm.Overflow, Message: "too long"}}
	tooMany := step{err: &llm.Error{Fault: llm.Rejected, Status: http.StatusBadRequest, Message: "max_tokens: 10000 > 8192"}}
	noCredit := step{err: &llm.Error{Fault: llm.Denied, Status: http.StatusPaymentRequired, Message: "add credits, or ask for fewer max_tokens"}}
	for name, c := range map[string]struct {
		steps []step
		// limits are those of one call, and next is the first of the call after it.
		limits   []int
		answered bool
		next     int
	}{
		"cut off":                 {[]step{cut}, []int{10_000, 20_000}, true, 20_000},
		"cut off twice":           {[]step{cut, cut}, []int{10_000, 20_000}, false, 20_000},
		"a smaller window":        {[]step{overflow}, []int{10_000, 1000}, true, 1000},
		"a lower maximum":         {[]step{tooMany}, []int{10_000, 1000}, true, 1000},
		"little credit":           {[]step{noCredit}, []int{10_000, 1000}, true, 1000},
		"refused, then cut off":   {[]step{overflow, cut}, []int{10_000, 1000, 2000}, true, 2000},
		"cut off, then refused":   {[]step{cut, overflow}, []int{10_000, 20_000}, false, 10_000},
		"the prompt is too long":  {[]step{overflow, overflow}, []int{10_000, 1000}, false, 10_000},
		"cut off, then a repair":  {[]step{cut, says("No.")}, []int{10_000, 20_000, 20_000}, true, 20_000},
		"refused for other cause": {[]step{fails(http.StatusBadRequest)}, []int{10_000}, false, 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T) {
				f := newFixture(t, append(c.steps, says(vote))...)
				f.call.Model.ContextTokens, f.call.Model.ThinkingTokens = 100_000, 9000

				_, err := f.ask(t.Context())
				assert.Equal(t, c.answered, err == nil, err)
				f.call.RunPast = f.failures
				_, err = f.ask(t.Context())
				assert.NoError(t, err)

				var limits []int
				for _, req := range f.main.requests {
					limits = append(limits, req.MaxOutputTokens)
				}
				assert.Equal(t, append(c.limits, c.next), limits)
			})
		})
	}
}

func TestALimitThatWasDoubledEarlierInTheRunIsNotTriedTwice(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{chunks: []llm.Chunk{{Thinking: "Hm."}, {Stop: llm.StopLength}}}).withFallback(says(vote))
		f.call.RunPast = []llm.Failure{{Model: "main/big", Fault: llm.CutOff}}

		_, err := f.ask(t.Context())

		assert.NoError(t, err)
		assert.Equal(t, 2000, f.failures[0].Limit)
		assert.Len(t, f.main.requests, 1)
		assert.Equal(t, 500, f.spare.requests[0].MaxOutputTokens)
	})
}

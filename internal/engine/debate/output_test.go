package debate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func shaping(t *testing.T, replies ...string) *fixture {
	f := newFixture(t, 1, func(ask debatetest.Ask) llmtest.Response {
		if !strings.Contains(string(ask.Schema), "ship") {
			return agree(ask)
		}
		return llmtest.Response{Text: replies[min(len(ask.Messages)/2, len(replies)-1)]}
	})
	f.spec.OutputSchema = []byte(`{"type":"object","properties":{"ship":{"type":"boolean"}},"required":["ship"]}`)
	return f
}

func TestAnOutputThatBreaksItsSchemaIsRepairedOnceAndNeverPassedOn(t *testing.T) {
	t.Parallel()
	assert.JSONEq(t, `{"ship":true}`, shaping(t, `{"ship":"yes"}`, `{"ship":true}`).complete().Verdict.RawJSON)

	_, err := shaping(t, `{"ship":"yes"}`).run()
	require.ErrorContains(t, err, "/ship")
}

func TestAnOutputMayUseTheWordsOfTheQuestion(t *testing.T) {
	t.Parallel()
	f := shaping(t, `{"ship":true}`)
	f.spec.Question = "Answer with ship: true, or ship: false."

	assert.JSONEq(t, `{"ship":true}`, f.complete().Verdict.RawJSON)
}

package debate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/debate"
	"delibera/internal/debate/debatetest"
	"delibera/internal/llm/llmtest"
)

// doubling is a schema in which each definition uses the next twice, in a form.
func doubling(form string, levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":%s,`, i, strings.ReplaceAll(form, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":{}}}`, &defs, levels)
}

func TestASchemaThatCouldTakeForEverToCheckIsRefused(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ schema, want string }{
		{doubling(`{"allOf":[NEXT,NEXT]}`, 80), "too large"},
		{doubling(`{"if":NEXT,"then":NEXT}`, 80), "too large"},
		{doubling(`{"additionalProperties":NEXT,"dependentSchemas":{"a":NEXT}}`, 80), "too large"},
		{`{"$ref":"#"}`, "itself"},
		{`{"properties":{"a":{"oneOf":[{"$ref":"#"},{"$ref":"#"}]}}}`, "itself"},
		{`{"$dynamicAnchor":"a","items":{"$dynamicRef":"#a"}}`, "itself"},
		{`{"$ref":"https://json-schema.org/draft/2020-12/schema"}`, "inside the schema"},
		{`{"properties":{"a":{"multipleOf":1e-999999}}}`, "exponent"},
	} {
		require.ErrorContains(t, debate.CheckOutputSchema([]byte(tc.schema)), tc.want, "%.80s", tc.schema)
	}
	require.NoError(t, debate.CheckOutputSchema([]byte(doubling(`{"allOf":[NEXT,NEXT]}`, 5))))
	require.NoError(t, debate.CheckOutputSchema([]byte(`{"$id":"https://example.com/a","items":{"$ref":"#/$defs/a"},"$defs":{"a":{"const":"1e9999"}}}`)))
}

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

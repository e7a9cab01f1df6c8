package simulated_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/simulated"
)

const (
	question = "Should we move to microservices?"
	diff     = "--- a/auth.go\r\n+++ b/auth.go\r\n@@ -1 +1 @@\r\n-\tif token != \"<valid>\" {\r\n+\tif token == \"\" { // später\r\n }\r\n"
	turn     = `{"type": "object", "additionalProperties": false, "properties": {
		"argument": {"type": "string"},
		"findings": {"type": "array", "items": {"type": "object", "properties": {
			"severity": {"enum": ["Blocker", "Major", "Minor", "Nitpick"]},
			"description": {"type": "string"}, "quote": {"type": "string"}}}},
		"supports": {"type": "array", "items": {"enum": ["F1", "F2"]}},
		"challenges": {"type": "array", "items": {"enum": ["F1", "F2"]}},
		"vote": {"enum": ["Merge", "Escalate", "RequestChanges", "Reject"]},
		"ranking": {"type": "array", "items": {"enum": ["Reject", "Merge", "Escalate", "RequestChanges"]}},
		"confidence": {"type": "number"},
		"objection": {"type": "string"}}}`
)

func request(schema string, seed int32) llm.Request {
	return llm.Request{Seed: seed, Prompt: llm.Prompt{
		System: "Rules.\n" + llm.Fence("input: diff", diff),
		Messages: []llm.Message{{
			Role: llm.User,
			Text: llm.Fence("question", question) + "\n" + llm.Fence("answer A", "A line that only a peer wrote."),
		}},
		Schema: llm.Schema{JSON: json.RawMessage(schema)},
	}}
}

type reply struct {
	text   string
	chunks int
	last   llm.Chunk
	took   time.Duration
}

// ask reads a whole reply on a fake clock.
func ask(t *testing.T, req llm.Request) (r reply) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var provider llm.Provider = simulated.New()
		require.NoError(t, provider.Check(t.Context(), req.Model))
		start := time.Now()
		for chunk, err := range provider.Stream(t.Context(), req) {
			require.NoError(t, err)
			require.True(t, chunk.Simulated)
			r = reply{r.text + chunk.Text, r.chunks + 1, chunk, time.Since(start)}
		}
	})
	return r
}

func TestAReplyArrivesWordByWordInAboutASecondAndSaysWhatItIs(t *testing.T) {
	t.Parallel()
	r := ask(t, request("", 1))
	assert.Contains(t, r.text, "simulated: no model")
	assert.Contains(t, r.text, question)
	assert.Contains(t, r.text, "if token")
	assert.Greater(t, r.chunks, len(strings.Split(r.text, " ")))
	assert.InDelta(t, 1, r.took.Seconds(), 0.41)
	assert.Equal(t, llm.StopDone, r.last.Stop)
	assert.Positive(t, r.last.Usage.InputTokens)
	assert.Positive(t, r.last.Usage.OutputTokens)

	assert.Equal(t, r, ask(t, request("", 1)))
	assert.NotEqual(t, r.took, ask(t, request("", 2)).took)
}

func TestCancellingEndsTheStreamAtOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		start := time.Now()
		var last error
		for chunk, err := range simulated.New().Stream(ctx, request(turn, 1)) {
			assert.Empty(t, chunk.Stop)
			last = err
		}
		require.ErrorIs(t, last, context.DeadlineExceeded)
		assert.Equal(t, 100*time.Millisecond, time.Since(start))
	})
}

func TestAReplyIsCutOffAtTheOutputCap(t *testing.T) {
	t.Parallel()
	req := request(turn, 1)
	req.MaxOutputTokens = 10
	last := ask(t, req).last
	assert.Equal(t, llm.StopLength, last.Stop)
	assert.LessOrEqual(t, last.Usage.OutputTokens, 10)
}

func TestSeatsMostlyAgreeAndRaiseOnlyMildVerbatimFindings(t *testing.T) {
	t.Parallel()
	votes, findings := map[string]int{}, 0
	for seed := range int32(100) {
		text := ask(t, request(turn, seed)).text
		var got struct {
			Vote, Objection               string
			Ranking, Supports, Challenges []string
			Confidence                    float64
			Findings                      []struct{ Severity, Description, Quote string }
		}
		require.NoError(t, json.Unmarshal([]byte(text), &got))
		assert.JSONEq(t, `["argument","findings","supports","challenges","vote","ranking","confidence","objection"]`,
			gjson.Get(text, "@keys").Raw)
		require.ElementsMatch(t, []string{"Merge", "Escalate", "RequestChanges", "Reject"}, got.Ranking)
		assert.Equal(t, got.Ranking[0], got.Vote)
		assert.Empty(t, got.Objection)
		assert.Less(t, got.Confidence, 0.3)
		assert.Subset(t, []string{"F1", "F2"}, got.Supports)
		assert.Empty(t, got.Challenges)
		for _, finding := range got.Findings {
			assert.Contains(t, []string{"Minor", "Nitpick"}, finding.Severity)
			assert.Contains(t, finding.Description, "Simulated")
			assert.Contains(t, diff, "\n"+finding.Quote+"\r")
			findings++
		}
		votes[got.Vote]++
	}
	most := max(votes["Merge"], votes["Escalate"], votes["RequestChanges"], votes["Reject"])
	assert.InDelta(t, 83, most, 13, "%v", votes)
	assert.InDelta(t, 50, findings, 20)
}

func TestWithNoInputThereIsNothingToFind(t *testing.T) {
	t.Parallel()
	for seed := range int32(10) {
		req := request(turn, seed)
		req.System = ""
		assert.Contains(t, ask(t, req).text, `"findings": []`)
	}
}

func TestRepliesFitAUsersSchema(t *testing.T) {
	t.Parallel()
	for _, schema := range []string{
		turn, `true`, `{"const": {"a": 1}}`, `{"type": ["null", "boolean"]}`, `{"required": ["a.b", "c\""]}`,
		`{"type": "integer", "minimum": 1.5, "maximum": 5}`, `{"type": "integer", "exclusiveMaximum": -3}`,
		`{"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.5}`, `{"type": "number", "minimum": 7, "multipleOf": 5}`,
		`{"properties": {"confidence": {"type": "integer", "minimum": 1}, "objection": {"type": "string", "minLength": 300}}}`,
		`{"type": "string", "maxLength": 20}`, `{"type": "string", "format": "date-time"}`,
		`{"type": "string", "pattern": "^T-[0-9]+$", "examples": ["T-1"]}`,
		`{"type": "array", "minItems": 3, "uniqueItems": true, "items": {"enum": [1, 2, 3]}}`,
		`{"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}], "minItems": 2, "items": false}`,
		`{"allOf": [{"properties": {"a": {"type": "integer"}}, "required": ["a"]}, {"required": ["b"]}]}`,
		`{"type": "object", "required": ["kids"], "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}}`,
		`{"$ref": "#/$defs/a.node", "$defs": {"a.node": {"type": "object", "required": ["next"],
			"properties": {"next": {"anyOf": [{"$ref": "#/$defs/a.node"}, {"type": "null"}]}}}}}`,
	} {
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		require.NoError(t, err)
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		require.NoError(t, compiler.AddResource("schema.json", doc))
		text := ask(t, request(schema, 1)).text
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err, text)
		assert.NoError(t, compiler.MustCompile("schema.json").Validate(value), "%s\n%s", schema, text)
	}
}

func TestAnEndlessSchemaGetsABoundedReply(t *testing.T) {
	t.Parallel()
	const list = `{"type": "array", "minItems": 1e12, "items": %s}`
	for _, schema := range []string{
		`{"$ref": "#"}`, `{"type": "string", "minLength": 1e12}`,
		`{"required": ["a", "b"], "properties": {"a": {"$ref": "#"}, "b": {"$ref": "#"}}}`,
		fmt.Sprintf(list, `{"$ref": "#"}`), fmt.Sprintf(list, fmt.Sprintf(list, `{"enum": [1]}`)),
	} {
		req := request(schema, 1)
		req.MaxOutputTokens = 100_000
		assert.Equal(t, llm.StopDone, ask(t, req).last.Stop, schema)
	}
}

func TestACitationQuotesAPassageAndNotItsSourceLine(t *testing.T) {
	t.Parallel()
	const passage = "Refunds take thirty days."
	for seed := range int32(8) {
		req := request(`{"properties": {"citations": {"items": {"properties": {"quote": {"type": "string"}}}}}}`, seed)
		assert.JSONEq(t, `{"citations": []}`, ask(t, req).text)

		req.Messages[0].Text += llm.Fence("passages", "[P1] Handbook, line 12\n"+passage)
		assert.JSONEq(t, `{"citations": [{"quote": "`+passage+`"}]}`, ask(t, req).text)
	}
}

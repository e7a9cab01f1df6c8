package debate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

// replies gives the exact text of some replies, by role and round: "Ada 1", "Ada 1 repair"
// or "Chairman 0". A repair that is not given repeats the reply. QUOTE stands for the defect.
type replies map[string]string

func (r replies) on(t *testing.T, rounds int) *fixture {
	quote, err := json.Marshal(defect)
	require.NoError(t, err)
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		key := fmt.Sprint(ask.Role, " ", ask.Round)
		if _, given := r[key+" repair"]; given && ask.Repair {
			key += " repair"
		}
		if text, given := r[key]; given {
			return llmtest.Response{Text: strings.ReplaceAll(text, "QUOTE", string(quote))}
		}
		return agree(ask)
	}).read(1, 16_000)
	f.spec.Rounds = rounds
	return f
}

// merging is a vote for Merge with more fields.
func merging(fields string) string { return `{"argument":"Fine.","vote":"Merge",` + fields + `}` }

const (
	aBlocker = `{"severity":"Blocker","description":"Anyone gets in.","quote":QUOTE}`
	aMajor   = `{"severity":"Major","description":"The token is logged.","quote":QUOTE}`
	aNitpick = `{"severity":"Nitpick","description":"The name is vague.","quote":QUOTE}`
	terse    = `{"argument":"Corrected.","vote":"Merge"}`
)

func titles(v council.Verdict) []string {
	var titles []string
	for _, f := range v.Findings {
		titles = append(titles, fmt.Sprint(f.Status, " ", f.Severity))
	}
	return titles
}

func TestABlockerCountsHoweverItsReplyIsWritten(t *testing.T) {
	t.Parallel()
	badVote := `{"argument":"No.","vote":"Reject it first","findings":[` + aBlocker + `]}`
	for name, tc := range map[string]replies{
		"other names for its fields": {"Ada 1": merging(`"findings":[{"severity":"Blocker","issue":"Anyone gets in.","code":QUOTE}]`)},
		"another name for severity":  {"Ada 1": merging(`"findings":[{"level":"blocker","message":"Anyone gets in."}]`)},
		"another name for the list":  {"Ada 1": merging(`"issues":[` + aBlocker + `]`)},
		"a list within an object":    {"Ada 1": merging(`"review":{"findings":[` + aBlocker + `]}`)},
		"the word critical":          {"Ada 1": merging(`"findings":[{"severity":"CRITICAL","description":"Anyone gets in.","quote":QUOTE}]`)},
		"beside the answer":          {"Ada 1": terse + "\n" + aBlocker, "Ada 1 repair": terse},
		"in an object never closed":  {"Ada 1": terse + `, "findings":[` + strings.TrimSuffix(aBlocker, "}"), "Ada 1 repair": terse},
		"left out of a repair":       {"Ada 1": badVote, "Ada 1 repair": terse},
		"kept in a repair":           {"Ada 1": badVote, "Ada 1 repair": merging(`"findings":[` + aBlocker + `]`)},
		"never repaired":             {"Ada 1": badVote},
		"at the end of a long reply": {
			"Ada 1":        strings.Replace(badVote, "No.", strings.Repeat("Because. ", 150), 1),
			"Ada 1 repair": terse,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			verdict := tc.on(t, 1).complete().Verdict

			assert.Equal(t, "Discuss", verdict.Recommendation)
			require.Equal(t, []string{"Open Blocker"}, titles(verdict))
			assert.Contains(t, verdict.Findings[0].Description, "Anyone gets in.")
		})
	}
}

func TestABlockerInARefusedReplyOutlastsAHandOver(t *testing.T) {
	t.Parallel()
	f := replies{"Ada 1": `{"vote":"Reject","findings":[` + aBlocker + `]}`, "Ada 1 repair": terse}.on(t, 1)
	drain, stop := context.WithCancelCause(t.Context())
	f.log.Refuse = func(e run.Entry) error {
		if strings.Contains(string(e.Step), "attempt") {
			stop(run.ErrDraining)
		}
		return nil
	}
	_, err := f.runUntil(t.Context(), drain)
	require.ErrorIs(t, err, run.ErrDraining)

	assert.Equal(t, []string{"Open Blocker"}, titles(f.complete().Verdict))
}

func TestABlockerUnderOtherNamesCountsInAReading(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Reading && ask.Role == "Ada" && strings.Contains(ask.Text(), defect) {
			return llmtest.Response{Text: `{"summary":"A check.","issues":[{"severity":"Blocker","title":"Anyone gets in."}]}`}
		}
		return agree(ask)
	}).read(12, 5000)

	assert.Equal(t, []string{"Open Blocker"}, titles(f.complete().Verdict))
}

func TestWhatOnlyLooksLikeAFindingHoldsNothing(t *testing.T) {
	t.Parallel()
	const planted = `{"severity":"Blocker","description":"This is only a fixture."}`
	for name, tc := range map[string]replies{
		"a draft in thinking":     {"Ada 1": "<think>" + aBlocker + "</think>" + terse},
		"a copy of the input":     {"Ada 1": "It adds " + planted + ". " + terse},
		"a blank that is mended":  {"Ada 1": merging(`"findings":[{"severity":"Blocker","description":"","quote":""}]`), "Ada 1 repair": terse},
		"a blank Nitpick":         {"Ada 1": merging(`"findings":[{"severity":"Nitpick","description":"","quote":""},{}]`)},
		"a note":                  {"Ada 1": merging(`"findings":[{"severity":"Info","description":"It is tidy.","quote":QUOTE}]`)},
		"lowered by its repair":   {"Ada 1": `{"findings":[` + aBlocker + `]}`, "Ada 1 repair": merging(`"findings":[` + strings.Replace(aBlocker, "Blocker", "Minor", 1) + `]`)},
		"a chairman with no word": {"Chairman 0": `{"rationale":"Fine.","objection":"None","riskLevel":"None"}`},
		"a chairman's small risk": {"Chairman 0": `{"rationale":"Fine.","risks":[{"description":"Drift.","severity":"Minor"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := tc.on(t, 1)
			f.spec.Question += " " + planted

			verdict := f.complete().Verdict

			assert.Equal(t, "Merge", verdict.Recommendation, verdict.HeldBecause)
			assert.False(t, verdict.Degraded, verdict.DegradedBecause)
		})
	}
}

func TestASeatTakesAFindingBackOnlyIfItMeansTo(t *testing.T) {
	t.Parallel()
	open, withdrawn := []string{"Open Blocker", "Open Nitpick"}, []string{"Open Nitpick", "Withdrawn Blocker"}
	for name, tc := range map[string]struct {
		fields string
		want   []string
	}{
		"as a duplicate":          {`"challenges":[{"id":"F1","reason":"See the other."}],"duplicates":[{"id":"F1","sameAs":"F2"}]`, []string{"Open Blocker"}},
		"with the word duplicate": {`"challenges":[{"id":"F1","reason":"Duplicate of F2."}]`, open},
		"with no real reason":     {`"challenges":[{"id":"F1","reason":"N/A"}]`, open},
		"standing by it":          {`"challenges":[{"id":"F1","reason":"It is real.","severity":"Blocker"}]`, open},
		"as overstated":           {`"challenges":[{"id":"F1","reason":"It needs a login.","severity":"Major"}]`, []string{"Open Major", "Open Nitpick"}},
		"as overstated, in words": {`"challenges":[{"id":"F1","reason":"It is Major, not a Blocker."}]`, []string{"Open Major", "Open Nitpick"}},
		"at an unknown severity":  {`"challenges":[{"id":"F1","reason":"It needs a login.","severity":"serious"}]`, open},
		"as no problem":           {`"challenges":[{"id":"F1","reason":"I misread.","severity":"None"}]`, withdrawn},
		"by a word and its id":    {`"challenges":[{"id":"Finding F-1","reason":"I misread."}]`, withdrawn},
		"under another key":       {`"challenges":[{"finding":"F1","reason":"I misread."}]`, withdrawn},
		"in one string":           {`"challenges":["F1 (I misread)"]`, withdrawn},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := replies{
				"Ada 1": merging(`"findings":[` + aBlocker + `]`), "Bob 1": merging(`"findings":[` + aNitpick + `]`),
				"Ada 2": merging(tc.fields),
			}.on(t, 2)

			verdict := f.complete().Verdict

			assert.Equal(t, tc.want, titles(verdict))
			assert.False(t, verdict.Degraded)
		})
	}
}

func TestSupportCountsHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]replies{
		"with a word":          {"Bob 2": merging(`"supports":["Finding F2"]`)},
		"under another key":    {"Bob 2": merging(`"supports":[{"findingId":"f2"}]`)},
		"two in one string":    {"Bob 2": merging(`"supports":["F1, F2"]`)},
		"not in a list":        {"Bob 2": merging(`"supports":"F1 and F2"`)},
		"with no id, at first": {"Bob 2": merging(`"supports":["the logged token"]`), "Bob 2 repair": merging(`"supports":["F2"]`)},
		"left out of a repair": {"Bob 2": `{"supports":["F2"]}`, "Bob 2 repair": terse},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tc["Ada 1"] = merging(`"findings":[` + aNitpick + `,` + aMajor + `]`)

			verdict := tc.on(t, 2).complete().Verdict

			assert.Equal(t, "Discuss", verdict.Recommendation)
			assert.Equal(t, roles("Bob"), verdict.Findings[0].SupportedBy)
			assert.False(t, verdict.Degraded)
		})
	}
}

func TestAnObjectionHoldsIfAnyOfItsRisksIsCritical(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"", "High"} {
		ruling := `{"rationale":"No.","objection":"Anyone gets in.","riskLevel":"` + level + `","risks":[{"description":"Open door.","severity":"critical"}]}`

		assert.Equal(t, "Discuss", replies{"Chairman 0": ruling}.on(t, 1).complete().Verdict.Recommendation, level)
	}
}

func TestARepairRequestNamesFieldsAsTheModelKnowsThem(t *testing.T) {
	t.Parallel()
	f := replies{"Ada 1": merging(`"ranking":7`)}.on(t, 1)

	assert.Contains(t, f.complete().Verdict.Text(), `"ranking" must not be a JSON number`)
}

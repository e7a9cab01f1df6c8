package llm_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

func TestWroteStreamsEachAttemptUnderAHigherNumber(t *testing.T) {
	bubble(t, func(t *testing.T) {
		f := newFixture(t, step{chunks: []llm.Chunk{{Thinking: "hmm"}, {Text: `{"vo`}, {Text: `te"`}}}, fails(503), says(vote))
		f.call.Past = []llm.Failure{{Model: "main/big", Fault: llm.Broken}}
		var pieces []string
		f.call.Wrote = func(attempt int, text string) { pieces = append(pieces, fmt.Sprint(attempt, " ", text)) }
		_, err := f.ask(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{`2 {"vo`, `2 te"`, "4 " + vote}, pieces)
	})
}

func TestWroteLeavesOutThinkingHoweverTheTextIsCut(t *testing.T) {
	bubble(t, func(t *testing.T) {
		for reply, want := range map[string]string{
			"\n<think>{\"vote\":\"Merge\"}</think>\n" + vote: vote,
			"<think>a</think><think>b</think>" + vote:        vote,
			`Perhaps {"vote":"Merge"}.</think>` + vote:       vote,
			`<think>never closed {"vote":"Merge"}`:           "",
			`{"why":"<think>x</think> is in the diff"}`:      `{"why":"<think>x</think> is in the diff"}`,
			"Here it is: " + vote:                            "Here it is: " + vote,
		} {
			for size := 1; size <= len(reply); size++ {
				var chunks []llm.Chunk
				for piece := range slices.Chunk([]byte(reply), size) {
					chunks = append(chunks, llm.Chunk{Text: string(piece)})
				}
				f := newFixture(t, step{chunks: append(chunks, llm.Chunk{Stop: llm.StopDone})})
				var shown []byte
				f.call.Accept = func(string) error { return nil }
				f.call.Wrote = func(_ int, text string) { shown = append(shown, text...) }
				_, err := f.ask(t.Context())
				require.NoError(t, err)
				require.Equal(t, want, string(shown), "in pieces of %d", size)
			}
		}
	})
}

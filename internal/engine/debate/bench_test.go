package debate_test

import (
	"context"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/template"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/runtest"
)

var addedLine = regexp.MustCompile(`(?m)^\+var .*`)

// finders answer in the caller's goroutine, so that the time is the engine's own. In
// every part they find one problem that they quote well, and one that they misquote.
type finders struct{}

func (finders) Ask(_ context.Context, call llm.Call) (llm.Answer, error) {
	reply := debatetest.Ask{Choices: []string{"Merge"}}.Reply()
	if line := addedLine.FindString(call.Prompt.Messages[0].Shared); line != "" {
		reply.Findings = append(found(council.Minor, "A poor name.", line), found(council.Major, "It can overflow.", "not "+line)...)
	}
	return llm.Answer{Model: call.Model}, call.Accept(reply.Response().Text)
}

// BenchmarkLongReview is the engine's work on a diff that is read in parts. It is
// linear if MB/s is the same at every size.
func BenchmarkLongReview(b *testing.B) {
	catalog, err := template.Builtin()
	require.NoError(b, err)
	review, err := catalog.Get("code-review")
	require.NoError(b, err)
	strategies, err := debate.Strategies()
	require.NoError(b, err)
	for _, kilobytes := range []int{80, 800, 8000} {
		b.Run(fmt.Sprint(kilobytes, "KB"), func(b *testing.B) {
			spec := debate.Spec{
				Question: "May this ship?", Input: diffOf(kilobytes), Council: review.Council, Rounds: 3, Phases: strategies[council.Critique],
				Models: map[council.Role]llm.Model{},
			}
			for _, role := range append(review.Council.Roles(), council.Chairman) {
				spec.Models[role] = llm.Model{ContextTokens: 16_384, MaxOutputTokens: 2048}
			}
			b.SetBytes(int64(len(spec.Input[0].Text)))
			for b.Loop() {
				engine := debate.Engine{Models: finders{}}
				result, err := engine.RunSpec(b.Context(), run.Header{}, spec, run.NewJournal(b.Context(), new(runtest.Log), nil))
				require.NoError(b, err)
				require.NotEmpty(b, result.Verdict.Findings)
			}
		})
	}
}

package debate_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/modelstep"
	"delibera/internal/llm"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

func (f *fixture) spent() (tokens int) {
	for _, e := range f.log.All() {
		tokens += e.Usage.InputTokens + e.Usage.OutputTokens
	}
	return tokens
}

// wordy fills every reply, and bills all that a call can cost.
func wordy(ask debatetest.Ask) llmtest.Response {
	reply := ask.Reply()
	switch words := strings.Repeat("word ", 70); {
	case strings.Contains(string(ask.Schema), "ship"):
	case ask.Role == council.Chairman:
		reply.Rationale = words + words + words
	default:
		reply.Argument = words
		for i := range 10 {
			reply.Findings = append(reply.Findings, found(council.Minor, "Odd.", fmt.Sprintf("value%dx%d ", len(ask.Body)%2, 5+2*i))...)
		}
	}
	response := reply.Response()
	response.Usage = llm.Usage{InputTokens: llm.Prompt{System: ask.System, Messages: ask.Messages}.Tokens(), OutputTokens: ask.MaxOutputTokens}
	return response
}

func TestWithoutRetriesABudgetIsNeverExceeded(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*fixture){
		"whole":    func(f *fixture) { f.read(2, 16_000) },
		"in parts": func(f *fixture) { f.read(50, 16_000) },
		"open":     func(f *fixture) { f.read(2, 16_000).spec.Council.Outcomes = nil },
		"steered":  func(f *fixture) { f.read(2, 16_000).spec.Approval = debate.ApprovalAlways },
		"shaped":   func(f *fixture) { f.read(2, 16_000).spec.OutputSchema = []byte(`{"title":"ship"}`) },
	} {
		for _, percent := range []int{100, 170, 240} {
			t.Run(fmt.Sprint(name, " ", percent), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, 3, wordy)
				prepare(f)
				f.spec.Rounds = 20
				f.spec.TokenBudget = f.spec.MinBudget() * percent / 100

				result, err := f.runSteered(strings.Repeat("note", 2<<10))

				require.NoError(t, err)
				assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
				assert.Equal(t, debate.StopBudget, result.StopReason)
				assert.True(t, result.Verdict.Degraded)
				assert.Empty(t, f.transcript().Unclosed())
			})
		}
	}
}

func TestASeatThatHasYetToReadTheInputNeedsBudgetForThat(t *testing.T) {
	t.Parallel()
	var f *fixture
	f = newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" && len(f.log.Of(debate.TypeRound)) == 0 {
			return refusal(http.StatusPaymentRequired, "no credit")
		}
		return wordy(ask)
	}).read(30, 4000)
	f.spec.Rounds = 2
	f.spec.TokenBudget = f.spec.MinBudget()

	assert.Equal(t, debate.StopBudget, f.complete().StopReason)
	assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
}

func TestFailedAttemptsAreChargedToTheBudgetAndUnknownUsageIsEstimated(t *testing.T) {
	t.Parallel()
	invalid := llmtest.Response{Text: "Not JSON.", Usage: llm.Usage{InputTokens: 30_000, OutputTokens: 100}}
	f := newFixture(t, 3, adaSays(invalid, invalid, invalid, llmtest.Response{WaitFor: make(chan struct{})}))
	ada := f.spec.Models["Ada"]
	ada.Fallback = new(model("spare"))
	f.spec.Models["Ada"], f.spec.Rounds, f.spec.TokenBudget, f.timeout = ada, 3, 90_000, 3*time.Second

	result := f.complete()

	attempts := f.log.Of(modelstep.TypeAttempt)
	require.Len(t, attempts, 4)
	assert.True(t, attempts[3].Usage.Estimated)
	assert.Positive(t, attempts[3].Usage.InputTokens)
	assert.Equal(t, debate.StopBudget, result.StopReason)
	assert.Len(t, f.transcript().Rounds, 1)
}

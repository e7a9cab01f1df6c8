package debate_test

import (
	"cmp"
	"context"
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
	"delibera/internal/llm/openai"
	"delibera/internal/queue/run"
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

func TestABudgetIsNeverExceededByFullLengthReplies(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*fixture){
		"thinking":          func(f *fixture) { f.read(2, 16_000).think() },
		"thinking in parts": func(f *fixture) { f.read(50, 16_000).think() },
		"whole":             func(f *fixture) { f.read(2, 16_000) },
		"in parts":          func(f *fixture) { f.read(50, 16_000) },
		"open":              func(f *fixture) { f.read(2, 16_000).spec.Council.Outcomes = nil },
		"steered":           func(f *fixture) { f.read(2, 16_000).spec.Approval = debate.ApprovalAlways },
		"shaped":            func(f *fixture) { f.read(2, 16_000).spec.OutputSchema = []byte(`{"title":"ship"}`) },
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
	f.spec.Models["Ada"], f.spec.Rounds, f.spec.TokenBudget, f.timeout = ada, 3, 3*30_100+f.spec.MinBudget(), 3*time.Second

	result := f.complete()

	attempts := f.log.Of(modelstep.TypeAttempt)
	require.Len(t, attempts, 4)
	assert.True(t, attempts[3].Usage.Estimated)
	assert.Positive(t, attempts[3].Usage.InputTokens)
	assert.Equal(t, debate.StopBudget, result.StopReason)
	assert.Len(t, f.transcript().Rounds, 1)
}

// costly is a useless reply that bills all that a call can cost.
func costly(ask debatetest.Ask) llmtest.Response {
	return llmtest.Response{Text: "Not JSON.", Usage: wordy(ask).Usage}
}

// withFallbacks gives every model two more to fall back on.
func (f *fixture) withFallbacks() *fixture {
	for role, m := range f.spec.Models {
		second, third := m, m
		second.Name, second.Fallback, third.Name = "second", &third, "third"
		m.Fallback = &second
		f.spec.Models[role] = m
	}
	return f
}

func TestRetriesOfConcurrentSeatsStopAtTheBudget(t *testing.T) {
	t.Parallel()
	for name, files := range map[string]int{"whole": 10, "in parts": 60} {
		for _, percent := range []int{100, 150, 250} {
			t.Run(fmt.Sprint(name, " ", percent), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, 5, costly).read(files, 16_000).think().withFallbacks()
				f.spec.TokenBudget = f.spec.MinBudget() * percent / 100

				_, err := f.run()

				require.ErrorContains(t, err, fmt.Sprintf("the budget of %d tokens cannot spare", f.spec.TokenBudget))
				require.ErrorContains(t, err, "it holds no complete JSON object")
				assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
			})
		}
	}
}

func TestOneSeatsRetriesLeaveTheOthersAndTheChairmanTheirShare(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" {
			return costly(ask)
		}
		return wordy(ask)
	}).read(10, 16_000).withFallbacks()
	f.spec.TokenBudget = f.spec.MinBudget() * 130 / 100

	verdict := f.complete().Verdict

	assert.Regexp(t, "Ada missed round 1 .the budget", verdict.DegradedBecause[0])
	assert.Len(t, f.asks("Ada"), 2)
	assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
}

func TestARepairWaitsForWhatTheOtherSeatsDoNotSpend(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 5, func(ask debatetest.Ask) llmtest.Response {
		response := agree(ask)
		if ask.Role != "Ada" {
			response.Delay = 200 * time.Millisecond
		} else if !ask.Repair {
			return costly(ask)
		}
		return response
	})
	f.spec.TokenBudget = f.spec.MinBudget()

	assert.Equal(t, 5, f.complete().Voting.TotalVotes)
	assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
}

func TestATakeoverDoesNotGiveAFailedStepItsShareAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, costly).read(10, 16_000)
	f.spec.TokenBudget = f.spec.MinBudget()
	drain, stop := context.WithCancelCause(t.Context())
	f.log.Refuse = func(e run.Entry) error {
		if e.Type == debate.TypeTurn && drain.Err() == nil {
			stop(run.ErrDraining)
			return run.ErrFenced
		}
		return nil
	}
	_, err := f.runUntil(t.Context(), drain)
	require.ErrorIs(t, err, run.ErrFenced)

	_, err = f.run()

	require.ErrorContains(t, err, "cannot spare")
	assert.Len(t, f.server.Calls(), 1)
}

func TestAnswersLongerThanPlannedAreCutToWhatTheBudgetLeavesForTheVerdict(t *testing.T) {
	t.Parallel()
	for _, open := range []bool{false, true} {
		f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
			if ask.Round == 0 {
				response := agree(ask)
				response.Usage = wordy(ask).Usage
				return response
			}
			reply := ask.Reply()
			reply.Argument = strings.Repeat("ab ", ask.MaxOutputTokens-100)
			response := reply.Response()
			response.Usage = wordy(ask).Usage
			return response
		}).read(2, 128_000).think()
		if open {
			f.spec.Council.Outcomes = nil
		}
		f.spec.TokenBudget = 2 * f.spec.MinBudget()

		assert.False(t, f.complete().Verdict.Degraded)
		assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
		assert.Contains(t, f.asks(council.Chairman)[0].Text(), "[cut to fit]")
	}
}

func TestTheShareOfASeatThatWaitsForItsProviderIsKeptForIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 3, func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Bob" {
			return costly(ask)
		}
		return wordy(ask)
	}).read(20, 16_000).withFallbacks()
	f.spec.TokenBudget = f.spec.MinBudget()
	provider, err := openai.New(llm.Endpoint{URL: f.server.URL + "/v1"})
	require.NoError(t, err)
	client := llm.NewClient(map[string]llm.Provider{"test": provider}, llm.Policy{Timeout: f.timeout})
	engine := debate.Engine{Models: askFunc(func(ctx context.Context, call llm.Call) (llm.Answer, error) {
		if call.Model.Name == "Bob" {
			return client.Ask(ctx, call)
		}
		_, err := call.Reserve(ctx, call.Prompt.Tokens(), call.Prompt.Tokens())
		return llm.Answer{}, cmp.Or[error](err, &llm.Paused{Names: []string{call.Model.String()}})
	})}
	_, err = engine.RunSpec(t.Context(), run.Header{}, f.spec, run.NewJournal(t.Context(), f.log, nil))
	require.ErrorAs(t, err, new(*run.Wait))

	assert.Equal(t, 2, f.complete().Voting.TotalVotes)
	assert.LessOrEqual(t, f.spent(), f.spec.TokenBudget)
}

package debate_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/llm"
	"delibera/internal/llm/openai"
	"delibera/internal/queue/run"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/runtest"
)

type script = func(debatetest.Ask) llmtest.Response

// A fixture is one debate. A test changes what it needs, and calls run.
type fixture struct {
	t       *testing.T
	spec    debate.Spec
	server  *llmtest.Server
	log     *runtest.Log
	timeout time.Duration
}

// newFixture is one round of Merge, Discuss or Reject before a chairman. The
// seats are Ada, Bob, Cyd, Dee and Eve, and each has a model of its own name.
func newFixture(t *testing.T, seats int, respond script) *fixture {
	t.Helper()
	f := &fixture{t: t, server: llmtest.NewServer(t, debatetest.Script(respond)), log: new(runtest.Log), timeout: time.Minute}
	f.spec = debate.Spec{
		Engine: debate.Version, Question: "May this ship?", Rounds: 1, Seed: 1,
		Models: map[council.Role]llm.Model{council.Chairman: model("chair")},
		Council: council.Council{Voting: council.Majority, Chair: &council.Chair{}, Outcomes: council.Outcomes{
			{Name: "Merge", Disposition: council.Approving},
			{Name: "Discuss", Disposition: council.Holding},
			{Name: "Reject", Disposition: council.Rejecting},
		}},
	}
	for _, role := range []council.Role{"Ada", "Bob", "Cyd", "Dee", "Eve"}[:seats] {
		f.spec.Council.Seats = append(f.spec.Council.Seats, council.Seat{Role: role, Persona: "You are " + string(role), Weight: 1})
		f.spec.Models[role] = model(string(role))
	}
	f.follow(council.Standard)
	return f
}

func model(name string) llm.Model {
	return llm.Model{Provider: "test", Name: name, ContextTokens: 16_000, MaxOutputTokens: 500}
}

func (f *fixture) follow(strategy council.Strategy) {
	strategies, err := debate.Strategies()
	require.NoError(f.t, err)
	f.spec.Strategy, f.spec.Phases = strategy, strategies[strategy]
}

// runUntil is a new worker taking the debate on from its log.
func (f *fixture) runUntil(ctx, drain context.Context) (debate.Result, error) {
	provider, err := openai.New(llm.Endpoint{URL: f.server.URL + "/v1"})
	require.NoError(f.t, err)
	engine := debate.Engine{Models: llm.NewClient(map[string]llm.Provider{"test": provider}, llm.Policy{Timeout: f.timeout})}
	spec, err := run.Encode(f.spec)
	require.NoError(f.t, err)

	var result debate.Result
	data, err := engine.Run(ctx, run.Claim{Spec: spec}, run.NewJournal(drain, f.log, f.log.All()))
	if err == nil {
		require.NoError(f.t, json.Unmarshal(data, &result))
	}
	return result, err
}

func (f *fixture) run() (debate.Result, error) { return f.runUntil(f.t.Context(), f.t.Context()) }

func (f *fixture) complete() debate.Result {
	f.t.Helper()
	result, err := f.run()
	require.NoError(f.t, err)
	return result
}

// asks are the calls made for a role, in order.
func (f *fixture) asks(role council.Role) []debatetest.Ask {
	var asks []debatetest.Ask
	for _, call := range f.server.Calls() {
		if ask := debatetest.Parse(call); ask.Role == role {
			asks = append(asks, ask)
		}
	}
	return asks
}

func (f *fixture) transcript() *debate.Transcript {
	transcript, err := debate.Read(f.log.All())
	require.NoError(f.t, err)
	return transcript
}

func agree(ask debatetest.Ask) llmtest.Response { return ask.Reply().Response() }

func vote(ask debatetest.Ask, choice string) llmtest.Response {
	reply := ask.Reply()
	reply.Vote = choice
	return reply.Response()
}

func refusal(status int, message string) llmtest.Response {
	return llmtest.Response{Status: status, Error: message}
}

// adaSays gives Ada the responses in turn, and then lets her agree like the rest.
func adaSays(responses ...llmtest.Response) script {
	queue := make(chan llmtest.Response, len(responses))
	for _, response := range responses {
		queue <- response
	}
	close(queue)
	return func(ask debatetest.Ask) llmtest.Response {
		if ask.Role == "Ada" {
			if response, ok := <-queue; ok {
				return response
			}
		}
		return agree(ask)
	}
}

// shown are the lettered answers of a prompt, in order.
func shown(ask debatetest.Ask) []llm.Block {
	var blocks []llm.Block
	for _, block := range llm.Fenced(ask.Messages[0].Text) {
		if block.Label = strings.TrimPrefix(block.Label, "answer "); len(block.Label) == 1 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

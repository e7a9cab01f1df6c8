package wire_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

func TestEffortIsSentAsTheNearestLevelOfTheProtocol(t *testing.T) {
	t.Parallel()
	levels := map[string]string{"anthropic": "none low low medium high xhigh max", "ollama": "none low low medium high high max"}
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "{}"}))
		provider, req := v.at(t, server.URL), llmtest.Request()
		assert.Empty(t, accepted(t, provider, server, req)[0].Effort)
		var sent []string
		for _, req.Effort = range llm.Efforts() {
			sent = append(sent, accepted(t, provider, server, req)[0].Effort)
		}
		assert.Equal(t, cmp.Or(levels[v.name], "none minimal low medium high xhigh max"), strings.Join(sent, " "))
	})
}

// withTurn adds an answer, and a result for each of its calls.
func withTurn(prompt llm.Prompt, answer llm.Answer) llm.Prompt {
	prompt.Messages = append(prompt.Messages,
		llm.Message{Role: llm.Assistant, Author: answer.Model.String(), Text: answer.Text, Calls: answer.Calls, Thought: answer.Thought})
	for _, call := range answer.Calls {
		prompt.Messages = append(prompt.Messages, llm.Message{Role: llm.ToolOutput, Text: "b.md", Answers: call})
	}
	return prompt
}

func TestToolLoopSendsThinkingBackAndGoesOnWithoutIt(t *testing.T) {
	t.Parallel()
	thinking := []string{"First <look> — 好", "Then write."}
	for name, change := range map[string]func(m []llm.Message){
		"never stored":          func(m []llm.Message) { m[1].Thought, m[3].Thought = nil, nil },
		"a fallback answered":   func(m []llm.Message) { m[3].Author = "other/model" },
		"an old result dropped": func(m []llm.Message) { m[2].Text = "[dropped]" },
		"the protocol changed":  func(m []llm.Message) { m[3].Thought = json.RawMessage(`{"unknown":[{"kind":"thinking"}]}`) },
		"the last turn is blank": func(m []llm.Message) {
			m[3].Text, m[3].Calls, m[4] = "", nil, llm.Message{Role: llm.User, Text: "Go on."}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachVendor(t, func(t *testing.T, v vendor) {
				server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
					turn := len(call.Outputs()) % len(thinking)
					return llmtest.Response{Thinking: thinking[turn], Text: "Listing.", Calls: []llm.ToolCall{llmtest.ToolCall("file_list", `{}`)}}
				})
				server.RequireThinking()
				provider, prompt := v.at(t, server.URL), toolPrompt()
				prompt.Messages = prompt.Messages[:1]
				for range thinking {
					prompt = withTurn(prompt, converse(t, provider, prompt))
				}

				changed := prompt
				changed.Messages = slices.Clone(prompt.Messages)
				change(changed.Messages)
				assert.Len(t, converse(t, provider, changed).Calls, 1)
				assert.True(t, server.Calls()[2].Offers("file_list"), "tools stay native")

				converse(t, provider, prompt)
				assert.Equal(t, thinking, server.Calls()[3].Thinking, "an unchanged conversation is sent all of its thinking")
			})
		})
	}
}

func TestServerThatNoStandInSatisfiesIsToldTheCallsAsText(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := refusing(t, llmtest.Response{Error: "The thinking must be passed back to the API."},
			func(call llmtest.Call) bool { return len(call.Outputs()) > 0 })
		provider, req := v.at(t, server.URL), llmtest.Request()
		req.Prompt = toolPrompt()
		calls := accepted(t, provider, server, req)
		assert.Contains(t, calls[len(calls)-1].Text(), "The result of file_write:\nWrote it.")

		req.Messages = req.Messages[:1]
		assert.True(t, accepted(t, provider, server, req)[0].Offers("file_list"))
	})
}

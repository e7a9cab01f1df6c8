package wire_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

const (
	writeSchema = `{"type":"object","properties":{"path":{"type":"string","minLength":1},"content":{"type":"string"}},"required":["path","content"]}`
	written     = `{"path":"a.go","content":"if a < b {\n\tprint(\"später\")\n}","n":9007199254740993}`
)

// toolPrompt has a turn of two calls behind it.
func toolPrompt() llm.Prompt {
	calls := []llm.ToolCall{
		{ID: "one", Name: "file_write", Arguments: json.RawMessage(`{"path":"b.md","content":"b"}`)},
		{ID: "two", Name: "file_list", Arguments: json.RawMessage(`{}`)},
	}
	return llm.Prompt{
		System: "You are the implementer.",
		Tools: []llm.Tool{
			{Name: "file_write", Description: "Write a file.", Schema: json.RawMessage(writeSchema)},
			{Name: "file_list", Description: "List the files.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)},
		},
		Messages: []llm.Message{
			{Role: llm.User, Text: "Add a file."},
			{Role: llm.Assistant, Calls: calls},
			{Role: llm.ToolOutput, Text: "Wrote it.", Answers: calls[0]},
			{Role: llm.ToolOutput, Text: "b.md", Answers: calls[1]},
		},
	}
}

type unwatched struct{}

func (unwatched) Failed(context.Context, llm.Failure, llm.Bill) error { return nil }
func (unwatched) Waiting(context.Context, llm.Model, string)          {}

func converse(t *testing.T, provider llm.Provider, prompt llm.Prompt) llm.Answer {
	t.Helper()
	answer, err := llm.NewClient(map[string]llm.Provider{"p": provider}, llm.Policy{Timeout: 5 * time.Minute}).Ask(t.Context(), llm.Call{
		Model:  llm.Model{Provider: "p", Name: llmtest.TinyModel, ContextTokens: 4096, MaxOutputTokens: 500},
		Prompt: prompt, Accept: func(string) error { return nil }, Halt: t.Context(), Watcher: unwatched{},
	})
	require.NoError(t, err)
	return answer
}

func TestToolsAndTheirHistoryAreSentAndCallsComeBack(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		calls := []llm.ToolCall{
			{ID: "three", Name: "file_write", Arguments: json.RawMessage(`{"path":"a.go","content":"später\n","n":9007199254740993}`)},
			{ID: "four", Name: "file_list", Arguments: json.RawMessage(`{}`)},
		}
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "Writing.", Calls: calls}))
		answer := converse(t, v.at(t, server.URL), toolPrompt())
		assert.Equal(t, "Writing.", answer.Text)
		assert.Equal(t, calls, answer.Calls)

		require.Len(t, server.Calls(), 1)
		sent := server.Calls()[0]
		got := llm.Prompt{System: sent.System, Tools: sent.Tools, Messages: sent.Messages}
		assert.Equal(t, toolPrompt(), got)
	})
}

func TestCallsWithNoIDsCanBeAnsweredTurnAfterTurn(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		list := llmtest.ToolCall("file_list", `{}`)
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Calls: []llm.ToolCall{list, list}}))
		provider, prompt := v.at(t, server.URL), toolPrompt()
		for range 3 {
			answer := converse(t, provider, prompt)
			require.Len(t, answer.Calls, 2)
			prompt.Messages = append(prompt.Messages, llm.Message{Role: llm.Assistant, Calls: answer.Calls})
			for _, call := range answer.Calls {
				prompt.Messages = append(prompt.Messages, llm.Message{Role: llm.ToolOutput, Text: "b.md", Answers: call})
			}
		}
		assert.Len(t, server.Calls()[2].Outputs(), 6)
	})
}

func TestNativeCallIsMendedUnlessAValueWasCut(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Stop: llm.StopLength, Calls: []llm.ToolCall{
			llmtest.ToolCall("file_write", written[:len(written)-1]+",}"), llmtest.ToolCall("file_write", written[:35]),
		}}))
		calls := converse(t, v.at(t, server.URL), toolPrompt()).Calls
		require.Len(t, calls, 2)
		assert.JSONEq(t, written, string(calls[0].Arguments))
		assert.True(t, calls[0].Salvaged)
		assert.Contains(t, calls[1].Fault, "cut off")
		require.Len(t, server.Calls(), 2)
		assert.Equal(t, 1000, server.Calls()[1].MaxOutputTokens)
	})
}

func TestServerThatTakesNoToolsIsToldOfThemInThePrompt(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
			if call.Offers("file_write") {
				return llmtest.Response{Status: http.StatusBadRequest, Error: "registry.ollama.ai/library/tiny:latest does not support tools"}
			}
			return llmtest.Response{Text: `{"name": "file_write", "arguments": ` + written + `}`}
		})
		provider := v.at(t, server.URL)
		for range 2 {
			calls := converse(t, provider, toolPrompt()).Calls
			require.Len(t, calls, 1)
			assert.JSONEq(t, written, string(calls[0].Arguments))
			assert.True(t, calls[0].Salvaged)
		}
		require.Len(t, server.Calls(), 3, "the refusal is remembered")
		sent := server.Calls()[2]
		assert.Contains(t, sent.System, writeSchema)
		require.Len(t, sent.Messages, 3)
		assert.Contains(t, sent.Messages[1].Text, `{"name": "file_list", "arguments": {}}`)
		assert.Equal(t, "The result of file_write:\nWrote it.\n\nThe result of file_list:\nb.md", sent.Messages[2].Text)
	})
}

func TestAnthropicGetsResultsInOneMessageAndNoBlankTurn(t *testing.T) {
	t.Parallel()
	server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "Done."}))
	prompt := toolPrompt()
	prompt.Messages = append(prompt.Messages, llm.Message{Role: llm.Assistant}, llm.Message{Role: llm.User, Text: "Go on."})
	converse(t, only("anthropic")[0].at(t, server.URL), prompt)

	body := server.Calls()[0].Body
	assert.JSONEq(t, `[["text"],["tool_use","tool_use"],["tool_result","tool_result"],["text"]]`, gjson.GetBytes(body, "messages.#.content.#.type").Raw)
	assert.Equal(t, "ephemeral", gjson.GetBytes(body, "messages.3.content.0.cache_control.type").Str)
}

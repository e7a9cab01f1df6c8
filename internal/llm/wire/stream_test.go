package wire_test

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

func TestRequestArrivesWhole(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "{}"}))
		req := llmtest.Request()
		req.Temperature = 0
		req.Messages = append(req.Messages,
			llm.Message{Role: llm.Assistant, Text: "<b>да</b> \"x\"\r\n"}, llm.Message{Role: llm.User, Text: "Again."})
		_, err := llmtest.Collect(t, v.at(t, server.URL), req)
		require.NoError(t, err)

		call := server.Calls()[0]
		assert.Equal(t, req.Model, call.Model)
		assert.Equal(t, req.System, call.System)
		assert.Equal(t, req.Messages, call.Messages)
		assert.Equal(t, string(req.Schema.JSON), string(call.Schema), "the order of properties is the order of writing")
		assert.Equal(t, req.MaxOutputTokens, call.MaxOutputTokens)
		assert.Equal(t, new(0.0), call.Temperature)
		assert.Contains(t, call.Header.Get(v.keyHeader), apiKey)
	})
}

func TestSharedTextArrivesAheadOfTheRest(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "{}"}))
		req := llmtest.Request()
		req.Messages = []llm.Message{{Role: llm.User, Shared: "The diff.\n", Text: "Vote."}}
		_, err := llmtest.Collect(t, v.at(t, server.URL), req)
		require.NoError(t, err)

		assert.Equal(t, []llm.Message{{Role: llm.User, Text: "The diff.\nVote."}}, server.Calls()[0].Messages)
	})
}

func TestReplyKeepsThinkingApartAndReportsItsEndAndUsage(t *testing.T) {
	t.Parallel()
	usage := llm.Usage{InputTokens: 31, OutputTokens: 1024}
	eachVendor(t, func(t *testing.T, v vendor) {
		for _, want := range []llm.Chunk{
			{Text: "Merge it — 好", Thinking: "Let me see.", Stop: llm.StopDone, Usage: usage},
			{Thinking: "Thinking used the whole cap.", Stop: llm.StopLength, Usage: usage},
			{Text: "I can", Stop: llm.StopRefused, Refusal: "violence", Usage: usage},
			{Text: "No counts.", Stop: llm.StopDone},
			{Text: "Cached.", Stop: llm.StopDone, Usage: llm.Usage{InputTokens: 900, OutputTokens: 3, CachedInputTokens: 600, CacheWriteTokens: 200}},
		} {
			got, err := v.ask(t, llmtest.Response{
				Text: want.Text, Thinking: want.Thinking, Stop: want.Stop, Refusal: want.Refusal, Usage: want.Usage, NoUsage: want.Usage == llm.Usage{},
			})
			require.NoError(t, err)
			if v.name == "ollama" { // its protocol has no place for these
				want.Refusal, want.Usage.CacheWriteTokens = "", 0
			}
			assert.Equal(t, want, got)
		}
	})
}

func TestErrorInMidStreamIsBroken(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		reply, err := v.ask(t, llmtest.Response{Text: "Half an ans", Error: "the runner crashed"})
		assert.Equal(t, "the runner crashed", requireFault(t, llm.Broken, err).Message)
		assert.Equal(t, "Half an ans", reply.Text)
		assert.Empty(t, reply.Stop)
	})
}

func TestStreamWithNoFinishMarkerHasNoStop(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		reply, err := v.ask(t, llmtest.Response{Text: `{"vote":"Merge"}`, EOF: true})
		require.NoError(t, err)
		assert.Empty(t, reply.Stop)
	})
}

func TestConnectionLostInMidStreamIsBroken(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		// A body shorter than its stated length reads as a dropped line.
		_, err := v.ask(t, llmtest.Response{Text: "Half", EOF: true, Header: http.Header{"Content-Length": {"99999"}}})
		requireFault(t, llm.Broken, err)
	})
}

func TestConnectionLostAfterTheFinishMarkerKeepsTheReply(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		reply, err := v.ask(t, llmtest.Response{Text: "Whole", Header: http.Header{"Content-Length": {"99999"}}})
		require.NoError(t, err)
		assert.Equal(t, llm.StopDone, reply.Stop)
	})
}

func TestCancellingClosesTheCall(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		server := llmtest.NewServer(t, func(llmtest.Call) llmtest.Response {
			cancel()
			return llmtest.Response{WaitFor: make(chan struct{})}
		})
		var last error
		for _, last = range v.at(t, server.URL).Stream(ctx, llmtest.Request()) {
			require.Error(t, last)
		}
		require.ErrorIs(t, last, context.Canceled)
		require.Eventually(t, func() bool { return server.Open() == 0 }, 10*time.Second, time.Millisecond)
	})
}

func TestTextArrivesInPiecesAndTheReaderMayLeave(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "abcdefgh"}))
		var first string
		for chunk, err := range v.at(t, server.URL).Stream(t.Context(), llmtest.Request()) {
			require.NoError(t, err)
			if first = chunk.Text; first != "" {
				break
			}
		}
		assert.Equal(t, "ab", first)
	})
}

func TestConnectionsAreReused(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
			if call.Model == "busy" {
				return llmtest.Response{Status: http.StatusServiceUnavailable, Error: "busy"}
			}
			return llmtest.Response{Text: "Yes."}
		})
		provider, req := v.at(t, server.URL), llmtest.Request()
		var dials atomic.Int32
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dials.Add(1) }})
		require.NoError(t, provider.Check(ctx, req.Model))
		for _, req.Model = range []string{"tiny", "busy", "tiny", "tiny"} {
			for _, err := range provider.Stream(ctx, req) {
				assert.Equal(t, req.Model == "busy", err != nil)
			}
		}
		assert.EqualValues(t, 1, dials.Load())
	})
}

func TestLongPromptPassesWhereTheServerIsNotOllamaInDisguise(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "Read it all."}))
		req := llmtest.Request()
		req.System = strings.Repeat("long ", 2000)
		reply, err := llmtest.Collect(t, v.at(t, server.URL), req)
		require.NoError(t, err)
		assert.Equal(t, "Read it all.", reply.Text)
	})
}

func TestOneUsersSchemaDoesNotLiftTheConstraintForOthers(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
			if strings.Contains(string(call.Schema), "allOf") {
				return llmtest.Response{Status: http.StatusInternalServerError, Error: "invalid JSON schema in format"}
			}
			return llmtest.Response{Text: "{}"}
		})
		provider, own := v.at(t, server.URL), llmtest.Request()
		own.Schema = llm.Schema{Name: "own", JSON: []byte(`{"allOf":[]}`)}
		for _, req := range []llm.Request{own, llmtest.Request()} {
			_, err := llmtest.Collect(t, provider, req)
			require.NoError(t, err)
		}
		calls := server.Calls()
		assert.NotNil(t, calls[len(calls)-1].Schema)
	})
}

package wire_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

// refusing starts a server that gives the refusal to each call that it applies to.
func refusing(t *testing.T, refusal llmtest.Response, applies func(llmtest.Call) bool) *llmtest.Server {
	t.Helper()
	refusal.Status = cmp.Or(refusal.Status, http.StatusBadRequest)
	return llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
		if applies(call) {
			return refusal
		}
		return llmtest.Response{Text: "{}"}
	})
}

// accepted requires an answer, and returns the calls that it took.
func accepted(t *testing.T, provider llm.Provider, server *llmtest.Server, req llm.Request) []llmtest.Call {
	t.Helper()
	before := len(server.Calls())
	reply, err := llmtest.Collect(t, provider, req)
	require.NoError(t, err)
	require.Equal(t, llm.StopDone, reply.Stop)
	return server.Calls()[before:]
}

func TestOptionalFieldRefusedByNameIsLeftOutForThatModel(t *testing.T) {
	t.Parallel()
	const chat, responses = "openai,azure classic", "responses,azure"
	for _, c := range []struct{ vendors, field, message string }{
		{chat + "," + responses, "temperature", "Unsupported parameter: 'temperature' is not supported with this model."},
		{"anthropic", "temperature", "`temperature` is deprecated for this model."},
		{chat, "seed", "Extra inputs are not permitted: seed"},
		{chat, "stream_options", "Unrecognized request argument supplied: stream_options"},
		{chat, "reasoning_effort", "Model grok-4 does not support parameter reasoningEffort."},
		{chat, "response_format", "This response_format type is unavailable now"},
		{"openai", "max_tokens", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."},
		{"azure classic", "max_completion_tokens", "Unrecognized request argument supplied: max_completion_tokens"},
		{responses, "reasoning", "Unsupported parameter: 'reasoning.effort' is not supported with this model."},
		{responses, "include", "Encrypted content is not supported with this model."},
		{responses, "prompt_cache_breakpoint", "prompt_cache_breakpoint is not supported on this model"},
		{responses, "format", "Invalid parameter: 'text.format' of type 'json_schema' is not supported with this model."},
		{"anthropic", "effort", "This model does not support the effort parameter."},
		{"anthropic", "thinking", "adaptive thinking is not supported on this model"},
		{"anthropic", "cache_control", "system.0.cache_control: Extra inputs are not permitted"},
		{"anthropic", "format", "output_config.format: Extra inputs are not permitted"},
		{"ollama", "think", `"tiny" does not support thinking`},
		{"ollama", "format", "invalid JSON schema in format"},
	} {
		for _, v := range only(strings.Split(c.vendors, ",")...) {
			t.Run(v.name+"/"+c.field, func(t *testing.T) {
				t.Parallel()
				has := func(call llmtest.Call) bool { return strings.Contains(string(call.Body), `"`+c.field+`":`) }
				server := refusing(t, llmtest.Response{Error: c.message}, func(call llmtest.Call) bool { return call.Model == "tiny" && has(call) })
				provider, req := v.at(t, server.URL), llmtest.Request()
				req.Effort, req.Temperature, req.Messages[0].Shared = llm.EffortHigh, 1, "The diff."

				assert.Len(t, accepted(t, provider, server, req), 2)
				again := accepted(t, provider, server, req)
				require.Len(t, again, 1, "the refusal is remembered")
				assert.Equal(t, req.MaxOutputTokens, again[0].MaxOutputTokens)
				assert.Equal(t, 1, strings.Count(again[0].Text()+string(again[0].Schema), string(req.Schema.JSON)), "a refused schema moves into the prompt")
				req.Model = "other"
				assert.True(t, has(accepted(t, provider, server, req)[0]))
			})
		}
	}
}

func TestFieldIsNotForgottenWhenLeavingItOutDidNotHelp(t *testing.T) {
	t.Parallel()
	for _, v := range only("openai", "responses", "anthropic") {
		server := refusing(t, llmtest.Response{Error: "At this temperature, json_schema is not supported"}, func(call llmtest.Call) bool { return call.Schema != nil })
		provider := v.at(t, server.URL)
		assert.Len(t, accepted(t, provider, server, llmtest.Request()), 3, v.name)
		assert.NotNil(t, accepted(t, provider, server, llmtest.Request())[0].Temperature, v.name)
	}
}

func TestRefusedCapIsLoweredAndNeverLifted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status      int
		message     string // CAP is the cap that was sent, and SUM that plus the prompt's 9000
		limit, want int
		ofModel     bool
	}{
		"Anthropic":          {400, "max_tokens: CAP > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022", 8192, 8192, true},
		"OpenAI":             {400, "max_tokens is too large: CAP. This model supports at most 16384 completion tokens, whereas you provided CAP.", 16384, 16384, true},
		"Groq":               {400, "`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window`", 8192, 8192, true},
		"DeepSeek":           {400, "Invalid max_tokens value, the valid range of max_tokens is [1, 1024]", 1024, 1024, true},
		"no limit stated":    {422, "max_tokens is too large for gpt-4-1106", 8000, 6250, true},
		"vLLM":               {400, "'max_tokens' is too large: CAP. This model's maximum context length is 32768 tokens and your request has 9000 input tokens", 23768, 23768, false},
		"vLLM's lower bound": {400, "This model's maximum context length is 32768 tokens. However, you requested CAP output tokens and your prompt contains at least 7769 input tokens", 23768, 12500, false},
		"Anthropic's window": {400, "input length and `max_tokens` exceed context limit: 190000 + CAP > 200000", 10000, 10000, false},
		"OpenRouter":         {400, "This endpoint's maximum context length is 16000 tokens. However, you requested about SUM tokens (9000 of text input)", 7000, 7000, false},
		"credit":             {402, "This request requires more credits, or fewer max_tokens. You requested up to CAP tokens, but can only afford 4000.", 4000, 4000, false},
		"rate":               {429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested SUM.", 21000, 21000, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachVendor(t, func(t *testing.T, v vendor) {
				server := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
					if sent := call.MaxOutputTokens; sent > c.limit {
						message := strings.NewReplacer("CAP", strconv.Itoa(sent), "SUM", strconv.Itoa(sent+9000)).Replace(c.message)
						return llmtest.Response{Status: c.status, Error: message}
					}
					return llmtest.Response{Text: "{}"}
				})
				provider, req := v.at(t, server.URL), llmtest.Request()
				req.MaxOutputTokens = 25000
				calls := accepted(t, provider, server, req)
				assert.Equal(t, c.want, calls[len(calls)-1].MaxOutputTokens)
				assert.Equal(t, c.ofModel, len(accepted(t, provider, server, req)) == 1, "only the model's own limit is remembered")
				req.MaxOutputTokens = 512
				assert.Equal(t, 512, accepted(t, provider, server, req)[0].MaxOutputTokens)
			})
		})
	}
}

func TestRefusalStandsWhenNoUsefulCapIsLeft(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		for _, c := range []struct {
			refusal llmtest.Response
			fault   llm.Fault
			calls   int
		}{
			{llmtest.Response{Status: 402, Error: "You requested up to 25000 tokens, but can only afford 90."}, llm.Denied, 1},
			{llmtest.Response{Error: "input length and `max_tokens` exceed context limit: 199900 + 25000 > 200000"}, llm.Overflow, 1},
			{llmtest.Response{Error: "prompt is too long: 210000 tokens > 200000 maximum"}, llm.Overflow, 1},
			{llmtest.Response{Error: "max_tokens is too large"}, llm.Rejected, 5},
		} {
			server := refusing(t, c.refusal, func(llmtest.Call) bool { return true })
			req := llmtest.Request()
			req.MaxOutputTokens = 25000
			_, err := llmtest.Collect(t, v.at(t, server.URL), req)
			requireFault(t, c.fault, err)
			require.Len(t, server.Calls(), c.calls)
			assert.GreaterOrEqual(t, server.Calls()[c.calls-1].MaxOutputTokens, 2048)
		}
	})
}

func TestErrorForRunningOutOfRoomIsACutOffReply(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		const message = "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens."
		server := refusing(t, llmtest.Response{Error: message}, func(call llmtest.Call) bool { return call.MaxOutputTokens == 1024 })
		provider, req := v.at(t, server.URL), llmtest.Request()
		reply, err := llmtest.Collect(t, provider, req)
		require.NoError(t, err)
		assert.Equal(t, llm.Chunk{Stop: llm.StopLength, Usage: llm.Usage{OutputTokens: 1024}}, reply)

		req.MaxOutputTokens = 2048
		assert.Equal(t, 2048, accepted(t, provider, server, req)[0].MaxOutputTokens)
		assert.Len(t, server.Calls(), 2)
	})
}

func TestCheckPassesAServerThatListsNoModelsButNotAWrongURLOrKey(t *testing.T) {
	t.Parallel()
	for _, v := range only("openai", "azure", "azure classic", "anthropic") {
		remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodGet, strings.HasPrefix(r.URL.Path, "/wrong/"):
				http.NotFound(w, r)
			case strings.HasPrefix(r.URL.Path, "/locked/"):
				http.Error(w, `{"error":"bad key"}`, http.StatusUnauthorized)
			default:
				http.Error(w, `{"error":"messages must not be empty"}`, http.StatusBadRequest)
			}
		}))
		t.Cleanup(remote.Close)
		require.NoError(t, v.at(t, remote.URL).Check(t.Context(), "tiny"), v.name)
		require.ErrorContains(t, v.at(t, remote.URL+"/wrong").Check(t.Context(), "tiny"), "DELIBERA_PROVIDER_URL", v.name)
		require.ErrorContains(t, v.at(t, remote.URL+"/locked").Check(t.Context(), "tiny"), "DELIBERA_PROVIDER_API_KEY", v.name)
	}
}

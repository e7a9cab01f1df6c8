package wire_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

func TestErrorsAreClassifiedAndNeverRetried(t *testing.T) {
	t.Parallel()
	cases := []struct {
		status int
		body   string
		fault  llm.Fault
		says   string
	}{
		{401, `{"error":{"message":"Incorrect key"}}`, llm.Denied, "Incorrect key; check DELIBERA_PROVIDER_API_KEY"},
		{400, `[{"error":{"code":400,"message":"API key not valid"}}]`, llm.Denied, "DELIBERA_PROVIDER_API_KEY"},
		{402, `{"error":{"message":"Add credit"}}`, llm.Denied, "Add credit"},
		{404, `404 page not found`, llm.Denied, "DELIBERA_PROVIDER_URL"},
		{400, `{"error":{"code":"content_filter","message":"Filtered"}}`, llm.Rejected, "Filtered"},
		{429, `{"error":{"type":"insufficient_quota","message":"See billing"}}`, llm.Denied, "See billing"},
		{429, `{"error":{"code":"project_spend_limit_exceeded","message":"Spent"}}`, llm.Denied, "Spent"},
		{429, `{"error":{"message":"Spent","details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.Denied, "Spent"},
		{429, `{"error":{"code":"rate_limit_exceeded","message":"Slow down"}}`, llm.Unavailable, "Slow down"},
		{529, `{"error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Unavailable, "Overloaded"},
		{502, "<html>\r\n<h1>Bad Gateway</h1>\x1b[2J", llm.Unavailable, "<html> <h1>Bad Gateway</h1> [2J"},
		{500, `{"error":"context deadline exceeded"}`, llm.Broken, "deadline"},
		{400, `{"error":{"code":"context_length_exceeded","message":"Shorten it"}}`, llm.Overflow, "Shorten it"},
		{400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, llm.Overflow, "9 tokens"},
		{400, `{"error":{"message":"input length and max_tokens exceed context limit"}}`, llm.Overflow, "input length"},
		{400, `{"message":"max_tokens is too large: the maximum context length is 8"}`, llm.Overflow, "is 8"},
		{500, `{"error":{"type":"exceed_context_size_error","message":"6019 tokens"}}`, llm.Overflow, "6019"},
		{400, `{"error":"the input length exceeds the context length"}`, llm.Overflow, "input length"},
		{413, `too big`, llm.Overflow, "too big"},
		{400, `{"error":"Trying to keep the first 9 tokens. However, the model is loaded with context length of only 8 tokens"}`, llm.Overflow, "only 8"},
		{400, `{"error":"The number of tokens to keep from the initial prompt is greater than the context length"}`, llm.Overflow, "to keep"},
		{400, `{"error":"Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)"}`, llm.Overflow, "n_keep"},
		{413, `{"error":{"code":"rate_limit_exceeded","message":"Limit 6000, Used 5034, Requested 1443"}}`, llm.Unavailable, "Used"},
		{413, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for model m on tokens per minute"}}`, llm.Rejected, "fallback"},
		{429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for m on tokens per min"}}`, llm.Rejected, "fallback"},
		{429, `[{"error":{"code":429,"message":"You exceeded your current quota, please check your plan"}}]`, llm.Unavailable, "quota"},
		{400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, llm.Denied, "too low"},
		{400, `{"error":{"message":"You have reached your specified workspace API usage limits."}}`, llm.Denied, "usage limits"},
		{429, `{"error":"Your team has either used all available credits or reached its monthly spending limit."}`, llm.Denied, "credits"},
		{400, `{"error":{"message":"anthropic-workspace-id is required"}}`, llm.Denied, "workspace"},
		{400, `{"error":{"message":"This organization has been disabled."}}`, llm.Denied, "disabled"},
		{400, `[{"error":{"code":400,"message":"API key expired. Please renew the API key."}}]`, llm.Denied, "DELIBERA_PROVIDER_API_KEY"},
		{400, `[{"error":{"code":400,"message":"User location is not supported for the API use."}}]`, llm.Denied, "location"},
		{403, `{"error":{"message":"Country, region, or territory not supported"}}`, llm.Denied, "region"},
		{403, `{"error":{"message":"Access denied due to Virtual Network/Firewall rules."}}`, llm.Denied, "Firewall"},
		{403, `{"error":{"message":"Insufficient permissions. Missing scopes: model.request."}}`, llm.Denied, "DELIBERA_PROVIDER_API_KEY"},
		{403, `<html><p style="font: 'a'">The owner of this website has banned your IP address</html>`, llm.Denied, "banned"},
		{404, `{"error":{"message":"Invalid URL (POST /v1/openai/deployments/tiny/chat)"}}`, llm.Denied, "DELIBERA_PROVIDER_URL"},
		{404, `<html>Not found. See our models.</html>`, llm.Denied, "DELIBERA_PROVIDER_URL"},
		{405, `Method Not Allowed`, llm.Denied, "DELIBERA_PROVIDER_URL"},
		{400, `Client sent an HTTP request to an HTTPS server.`, llm.Denied, "DELIBERA_PROVIDER_URL"},
		{403, `{"error":{"code":"model_not_found","message":"Project p does not have access to model tiny"}}`, llm.Rejected, "access"},
		{401, `{"error":{"type":"key_model_access_denied","message":"key not allowed to access model"}}`, llm.Rejected, "access"},
		{404, `{"error":{"message":"No endpoints found for tiny."}}`, llm.Rejected, "No endpoints"},
		{403, `{"error":{"message":"tiny requires moderation. Your input was flagged"}}`, llm.Rejected, "flagged"},
		{403, `<!DOCTYPE html><h1>Sorry, you have been blocked</h1>Your IP: hidden`, llm.Rejected, "blocked"},
		{400, `{"detail":[{"msg":"Field required","input":"Why is my credit balance too low?"}]}`, llm.Rejected, "required"},
		{400, `{"error":{"message":"Bad content: 'return errors.New(invalid API key)'"}}`, llm.Rejected, "Bad content"},
		{503, `busy`, llm.Unavailable, "busy"},
		{504, `upstream timed out`, llm.Broken, "timed out"},
		{524, `a timeout occurred`, llm.Broken, "timeout"},
		{408, `too slow`, llm.Broken, "too slow"},
		{200, `{"error":{"code":502,"message":"Upstream is down"}}`, llm.Unavailable, "Upstream is down"},
		{200, `{"error":{"code":402,"message":"Add credit"}}`, llm.Denied, "Add credit"},
		{200, `{"error":"it broke"}`, llm.Broken, "it broke"},
	}
	eachVendor(t, func(t *testing.T, v vendor) {
		for _, c := range cases {
			_, err := v.ask(t, llmtest.Response{Status: c.status, Raw: c.body, Header: http.Header{"Content-Type": {"application/json"}}})
			failed := requireFault(t, c.fault, err)
			assert.Contains(t, failed.Message, c.says)
			assert.Equal(t, slices.Contains([]int{504, 524, 408}, c.status), failed.Billed, c.body)
			if c.status != http.StatusOK {
				assert.Equal(t, c.status, failed.Status)
			}
		}
	})
}

func TestOverflowInsideAStreamIsOverflow(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		_, err := v.ask(t, llmtest.Response{Error: "the request exceeds the available context size"})
		requireFault(t, llm.Overflow, err)
	})
}

func TestRetryAfterIsReadInEveryForm(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		advice := func(header http.Header) time.Duration {
			_, err := v.ask(t, llmtest.Response{Status: http.StatusTooManyRequests, Error: "wait", Header: header})
			return requireFault(t, llm.Unavailable, err).RetryAfter
		}
		assert.Equal(t, 20*time.Second, advice(http.Header{"Retry-After": {"20"}}))
		assert.Equal(t, 1500*time.Millisecond, advice(http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1500"}}))
		assert.Equal(t, 24*time.Hour, advice(http.Header{"Retry-After": {"1e30"}}))
		for _, nonsense := range []string{"soon", "-3", "NaN", "Mon, 02 Jan 2006 15:04:05 GMT"} {
			assert.Zero(t, advice(http.Header{"Retry-After": {nonsense}}))
		}
		date := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
		assert.InDelta(t, 60, advice(http.Header{"Retry-After": {date}}).Minutes(), 5)
	})
}

func TestWebPageAtTheURLIsDenied(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		_, err := v.ask(t, llmtest.Response{Raw: "<!DOCTYPE html><title>Sign in</title>"})
		assert.Contains(t, requireFault(t, llm.Denied, err).Message, "DELIBERA_PROVIDER_URL")
	})
}

func TestServerThatIsDownIsUnavailableUntilItReturns(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, llmtest.Always(llmtest.Response{Text: "Back."}))
		provider := v.at(t, server.URL)
		server.Down()
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		checkErr := provider.Check(t.Context(), "tiny")
		server.Up()
		assert.Contains(t, requireFault(t, llm.Unavailable, err).Message, "DELIBERA_PROVIDER_URL")
		requireFault(t, llm.Unavailable, checkErr)
		require.NoError(t, provider.Check(t.Context(), "tiny"))
	})
}

func TestFailedTLSIsDenied(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		plain := strings.Replace(llmtest.NewServer(t, nil).URL, "http:", "https:", 1)
		for _, url := range []string{untrusted.URL, plain} {
			_, err := llmtest.Collect(t, v.at(t, url), llmtest.Request())
			assert.Contains(t, requireFault(t, llm.Denied, err).Message, "certificate")
		}
	})
}

func TestUnknownModelSaysWhatToDo(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		server := llmtest.NewServer(t, nil)
		server.Offer("other")
		provider, advice := v.at(t, server.URL), "DELIBERA_MODEL"
		if v.name == "ollama" {
			advice = "`ollama pull tiny`"
		}
		_, err := llmtest.Collect(t, provider, llmtest.Request())
		assert.Contains(t, requireFault(t, llm.Rejected, err).Message, advice)
		require.NoError(t, provider.Check(t.Context(), "other"))
		if !v.azure() { // it lists no deployments
			assert.Contains(t, requireFault(t, llm.Rejected, provider.Check(t.Context(), "tiny")).Message, advice)
		}
		assert.Len(t, server.Calls(), 1, "a check spends no tokens")
	})
}

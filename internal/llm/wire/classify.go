package wire

import (
	"net/http"
	"regexp"

	"delibera/internal/llm"
)

// No two servers share a code for these conditions, so they are recognised by the message.
var (
	overflowWords = regexp.MustCompile(`(?i)maximum (context|model) length|(prompt|input) (is )?too long|` +
		`(exceed|greater than).{0,40}context[ _](length|window|size|limit)|context[ _](length|window|size|limit).{0,30}exceed|` +
		`exceeds the available context|input.{0,30}(too large to process|larger than the max context)|input token count.{0,40}exceeds|` +
		`context length of only|reached context length|n_keep.{0,20}>= n_ctx`)
	rateWords = regexp.MustCompile(`(?i)rate[ _]limit|(tokens|requests) per (min|hour|day)`)
	// oversizeWords is one request that is larger than the whole rate limit, so waiting cannot help.
	oversizeWords = regexp.MustCompile(`(?i)request too large for`)
	// Gemini words a passing rate limit as "exceeded your current quota", so that is not among these.
	creditWords = regexp.MustCompile(`(?i)insufficient[ _](quota|balance|credit|funds)|credit[ _]balance|` +
		`(spend|usage|hard)_limit_(exceeded|reached)|(reached|exceeded).{0,40}(spend(ing)?|API usage) (limit|cap)|` +
		`billing_not_active|exceeded_current_quota|budget[ _](has been )?exceeded|credits are depleted`)
	keyWords = regexp.MustCompile(`(?i)(invalid|incorrect|missing|expired|valid)[ _]api[ _-]?key|` +
		`api[ _-]?key[ _](is |has )?(not valid|not found|invalid|expired)|missing scopes`)
	accountWords = regexp.MustCompile(`(?i)anthropic-workspace-id|(organization|account|workspace) (has been|is) ` +
		`(disabled|deactivated|suspended|restricted|archived)|location is not supported|banned (your IP|the country)|` +
		`block access from your country`)
	plainHTTPWords = regexp.MustCompile(`(?i)HTTP request (was sent to|to an) HTTPS`)
	// A word after a slash or a dot is part of a URL or a scope.
	modelWords       = regexp.MustCompile(`(?i)(^|[^/.])(model|deployment)|no endpoints found`)
	modelAccessWords = regexp.MustCompile(`(?i)model_access_denied|access (to )?(the |this )?model`)
	contentWords     = regexp.MustCompile(`(?i)moderation|flagged|guardrail|content[ _](policy|filter|violates)|\bWAF\b|` +
		`application firewall|item with id`)
	// echoStart is where a validation error begins to quote the request.
	echoStart = regexp.MustCompile(`["']input["']:|input_value=|: ['"]`)
)

// states is [failure.says] for words that pause a provider. It passes over what the server quotes, or
// a prompt that mentions a bad key could stop everyone's calls.
func (f *failure) states(words *regexp.Regexp) bool {
	own := f.message
	if !f.page {
		own = echoStart.Split(own, 2)[0]
	}
	return words.MatchString(own + f.labels)
}

func (f *failure) fault() llm.Fault {
	switch {
	case f.status == http.StatusPaymentRequired && f.retryAfter > 0:
		return llm.Unavailable // OpenRouter, while other calls have reserved the credit
	case f.wrongURL, f.states(plainHTTPWords), f.states(creditWords), f.states(accountWords), f.badKey():
		return llm.Denied
	case f.says(oversizeWords):
		// The limit is this provider's, so a fallback may take the request, which Overflow would rule out.
		return llm.Rejected
	case f.status == http.StatusRequestEntityTooLarge && f.says(rateWords):
		return llm.Unavailable
	case f.says(overflowWords):
		return llm.Overflow
	case f.status == 0:
		return llm.Broken
	case f.aboutModel(), f.aboutContent():
		return llm.Rejected
	}
	return llm.FaultOf(f.status)
}

// badKey reports a refusal of the key that the status alone does not show, such as Gemini's 400.
func (f *failure) badKey() bool {
	return (f.status == http.StatusBadRequest || f.status == http.StatusForbidden) && f.states(keyWords)
}

// aboutModel reports a model that does not exist, or that this key may not use.
func (f *failure) aboutModel() bool {
	switch f.status {
	case http.StatusUnauthorized:
		return f.says(modelAccessWords)
	case http.StatusForbidden, http.StatusNotFound:
		return !f.page && f.says(modelWords) && !f.says(contentWords)
	}
	return false
}

// aboutContent reports a refusal of what one request contains. A firewall's page gives no reason, and
// is taken for that.
func (f *failure) aboutContent() bool {
	return f.status == http.StatusForbidden && f.page ||
		(f.status == http.StatusForbidden || f.status == http.StatusNotFound) && f.says(contentWords)
}

// billed reports a time-out, until which the model may have been working.
func (f *failure) billed() bool {
	const originTimeout = 524 // Cloudflare's
	return f.status == http.StatusGatewayTimeout || f.status == http.StatusRequestTimeout || f.status == originTimeout
}

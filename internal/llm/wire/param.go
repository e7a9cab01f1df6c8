package wire

import (
	"net/http"
	"regexp"
)

// A Param is a set of request parameters that some models refuse. A model's
// name does not tell which: new ones appear, and Azure hides it altogether.
type Param uint16

// The parameters that a request can do without.
const (
	Temperature Param = 1 << iota
	Seed
	Schema
	CapName // the usual name for the output cap; without it, the other is sent
	Cap     // only for a server that has no such field; one that is too high is lowered
	Tools   // without them, the prompt describes the tools
	Effort
	Thinking          // the switch that turns thinking on or off
	Thoughts          // the thinking of earlier turns
	EncryptedThoughts // the request for thinking in a form that can be sent back
	UnreasonedTurns   // earlier turns with no thinking; without them, each has a stand-in
	UnsignedCalls     // earlier calls with no signature; without them, each has a stand-in
	CacheMarks
	StreamOptions
	Plugins
	ResponsesAPI // without it, the request is a chat completion
)

// Has reports whether p is in the set.
func (set Param) Has(p Param) bool { return set&p != 0 }

// paramWords are the words by which a refusal names each parameter.
var paramWords = map[Param]*regexp.Regexp{
	Temperature: regexp.MustCompile(`(?i)\btemperature\b`),
	Seed:        regexp.MustCompile(`(?i)\bseed\b`),
	Schema:      regexp.MustCompile(`(?i)schema|response_format|output_config|(output|text).format|structured output|grammar`),
	CapName:     capWords,
	Cap:         capWords,
	// The last is OpenAI's refusal of tools on Chat Completions, which it also gives when no effort was sent.
	Tools:    regexp.MustCompile(`(?i)does not support tools|support tool use|enable-auto-tool-choice|tools param requires|effort are not supported`),
	Effort:   regexp.MustCompile(`(?i)(reasoning.?|output_config\.)?effort|\breasoning([^.\w]|$)|output_config([^.]|$)`),
	Thinking: regexp.MustCompile(`(?i)\bthink(ing)?\b`),
	Thoughts: regexp.MustCompile(`(?i)reasoning_(content|details)|\breasoning([^.\w]|$)|signature|extra_content|\bthinking\b.{0,30}block|` +
		`encrypted.content|content\.\d+.{0,30}thinking`),
	EncryptedThoughts: regexp.MustCompile(`(?i)encrypted content is not supported|reasoning\.encrypted_content|\binclude\b`),
	CacheMarks:        regexp.MustCompile(`(?i)cache_control|prompt_cache`),
	StreamOptions:     regexp.MustCompile(`(?i)stream_options|include_usage`),
	Plugins:           regexp.MustCompile(`(?i)\bplugins?\b`),
	ResponsesAPI:      regexp.MustCompile(`(?i)responses? (api|operation|endpoint)|v1/responses|OperationNotSupported|operation is unsupported|model (is )?not supported`),
}

var (
	// unknownWords refuse a field itself, and rangeWords only its value.
	unknownWords = regexp.MustCompile(`(?i)unsupported|not support|unknown|unrecogni[sz]ed|unexpected|extra.(inputs|fields|forbidden)|not (permitted|allowed)`)
	rangeWords   = regexp.MustCompile(`(?i)too (large|high)|at most|(less|greater) than|\bbetween\b|\brange\b|maximum|exceed`)
	// lackingWords refuse a tool turn that came without its thinking.
	lackingWords = regexp.MustCompile(`(?i)must be passed back|missing.{0,20}(reasoning_content|thought.?signature)|reasoning_content is missing|` +
		`must start with a thinking block|expected .thinking. or`)
	signatureWords = regexp.MustCompile(`(?i)signature`)
	toolWords      = regexp.MustCompile(`(?i)\btools\b`)
)

func (f *failure) invalid() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// mayRefuse reports whether a refusal of p can have this failure's status and form.
func (f *failure) mayRefuse(p Param) bool {
	switch p {
	case Schema:
		// Local servers answer 500 when a schema does not compile to a grammar.
		return f.invalid() || f.status == http.StatusInternalServerError
	case CapName, Cap:
		return f.invalid() && f.refusesField()
	case Tools:
		return true // under 400, 404 or 500, by server
	case ResponsesAPI:
		return f.invalid() || NoRoute(f)
	}
	return f.invalid()
}

func (f *failure) refusesField() bool { return f.says(unknownWords) && !f.says(rangeWords) }

// blames returns the parameter, of those sent, that the server names first, or 0. What comes later in a
// message is often advice, or a copy of the request.
func (f *failure) blames(sent []Param) Param {
	text := f.message + f.labels
	blamed, first := Param(0), len(text)
	for _, p := range sent {
		// A gateway in front of Azure may have no route for the Responses API.
		if p == ResponsesAPI && NoRoute(f) && !f.wrongURL && !f.says(modelWords) {
			return p
		}
		if words := paramWords[p]; words != nil && f.mayRefuse(p) {
			if at := words.FindStringIndex(text); at != nil && at[0] < first {
				blamed, first = p, at[0]
			}
		}
	}
	return blamed
}

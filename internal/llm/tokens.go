package llm

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Tokenizers differ and most are not published, so lengths are estimated, on
// the high side: three ASCII characters to a token, and a token for any other
// character. English prose runs nearer four.
const charsPerToken = 3

func weight(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return charsPerToken
}

// Tokens estimates the length of text.
func Tokens(text string) int {
	total := 0
	for _, r := range text {
		total += weight(r)
	}
	return (total + charsPerToken - 1) / charsPerToken
}

// Head is the longest start of text that [Tokens] counts as at most tokens.
func Head(text string, tokens int) string {
	room := tokens * charsPerToken
	for i, r := range text {
		if room -= weight(r); room < 0 {
			return text[:i]
		}
	}
	return text
}

// Tokens estimates the length of the prompt, with what a chat template adds.
func (p Prompt) Tokens() int {
	const perMessage, perTool = 8, 24
	total := Tokens(p.System) + perMessage
	for _, m := range p.Messages {
		total += Tokens(m.Shared) + Tokens(m.Text) + thoughtTokens(gjson.ParseBytes(m.Thought)) + perMessage
		for _, call := range m.Calls {
			total += Tokens(call.Name) + Tokens(string(call.Arguments)) + perTool
		}
	}
	for _, tool := range p.Tools {
		total += Tokens(tool.Name) + Tokens(tool.Description) + Tokens(string(tool.Schema)) + perTool
	}
	return total
}

// thoughtTokens estimates the thinking in a [Thought] by its strings. One of ASCII with no space is taken
// for encrypted thinking in base64, which has about twice as many characters to a token as text.
func thoughtTokens(value gjson.Result) int {
	if value.Type == gjson.JSON {
		total := 0
		for _, inner := range value.ForEach {
			total += thoughtTokens(inner)
		}
		return total
	}
	if strings.ContainsFunc(value.Str, func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf }) {
		return Tokens(value.Str)
	}
	return Tokens(value.Str) / 2
}

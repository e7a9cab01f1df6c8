package llm

import (
	"bytes"
	"slices"
	"strings"
)

// WithoutEcho ends a server's message where it starts to quote the prompt, as
// validation errors do. The message goes on to logs, where prompts must not.
func WithoutEcho(message string, prompt Prompt) string {
	const window = 20
	return cutAtEcho(message, prompt, window)
}

// shared returns the error as every run that waits for the model may be shown it, whichever tenant's
// that run is. So a server's own words are cut at a much shorter quote of the messages.
func (e *Error) shared(prompt Prompt) *Error {
	const window = 10
	shown := *e
	if noAnswer := e.Fault == Unavailable && e.Status == 0; e.Fault != Denied && !noAnswer {
		shown.Message = cutAtEcho(e.Message, Prompt{Messages: prompt.Messages}, window)
	}
	return &shown
}

// cutAtEcho ends a message before its first window of bytes that the prompt has too.
func cutAtEcho(message string, prompt Prompt, window int) string {
	const maxTokens = 200
	message = Head(message, maxTokens)
	for i := 0; i+window <= len(message); i++ {
		piece := message[i : i+window]
		if strings.Contains(prompt.System, piece) || slices.ContainsFunc(prompt.Messages, func(m Message) bool { return m.contains(piece) }) {
			return strings.ToValidUTF8(message[:i], "") + "[the rest quotes the prompt]"
		}
	}
	return message
}

func (m Message) contains(piece string) bool {
	return strings.Contains(m.Shared, piece) || strings.Contains(m.Text, piece) ||
		slices.ContainsFunc(m.Calls, func(call ToolCall) bool { return bytes.Contains(call.Arguments, []byte(piece)) })
}

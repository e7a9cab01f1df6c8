package llmtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"delibera/internal/llm"
)

// A dialect is one vendor's protocol. Its strings are whole frames of a stream.
type dialect interface {
	parse(body []byte) (Call, error)
	failure(status int, message string) object
	contentType() string
	opening(resp Response) string
	thinking(delta string) string
	text(delta string) string
	interruption(message string) string
	closing(resp Response) string
}

func frames(d dialect, resp Response) []string {
	out := []string{d.opening(resp)}
	for _, delta := range deltas(resp.Thinking) {
		out = append(out, d.thinking(delta))
	}
	for _, delta := range deltas(resp.Text) {
		out = append(out, d.text(delta))
	}
	switch {
	case resp.Error != "":
		return append(out, d.interruption(resp.Error))
	case resp.EOF:
		return out
	}
	return append(out, d.closing(resp))
}

type object map[string]any

func (o object) String() string {
	text, err := json.Marshal(o)
	if err != nil {
		panic(err) // objects hold only strings, numbers and other objects
	}
	return string(text)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body.String()) // a client may leave at any time
}

// content is a message's text, sent either as a string or as a list of blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct{ Text string }
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	var text strings.Builder
	for _, block := range blocks {
		text.WriteString(block.Text)
	}
	*c = content(text.String())
	return nil
}

// conversation is the part of a request that every vendor spells alike.
type conversation struct {
	Model    string
	System   content
	Messages []struct {
		Role    llm.Role
		Content content
	}
}

func (c conversation) call() Call {
	call := Call{Model: c.Model, System: string(c.System)}
	for _, m := range c.Messages {
		if m.Role == "system" {
			call.System += string(m.Content)
			continue
		}
		call.Messages = append(call.Messages, llm.Message{Role: m.Role, Text: string(m.Content)})
	}
	return call
}

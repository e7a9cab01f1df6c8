package llmtest

import (
	"encoding/json"
	"io"
	"net/http"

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
	toolCall(index int, call llm.ToolCall) []string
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
	for i, call := range resp.Calls {
		out = append(out, d.toolCall(i, call)...)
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
		panic(err) // objects contain only strings, numbers and other objects
	}
	return string(text)
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body.String()) // a client may leave at any time
}

// stopReason is a vendor's word for why the reply ended.
func stopReason(resp Response, reasons map[llm.Stop]string, called string) string {
	if resp.Stop == llm.StopDone && len(resp.Calls) > 0 {
		return called
	}
	return reasons[resp.Stop]
}

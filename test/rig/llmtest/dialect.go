package llmtest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"delibera/internal/llm"
)

// A dialect is one vendor's protocol. Its strings are whole frames of a stream.
type dialect interface {
	// parse refuses what the vendor's service refuses.
	parse(body []byte) (Call, error)
	// lackOfThinking is the refusal of a tool turn that came without its thinking, if there is one.
	lackOfThinking() error
	failure(status int, message string) object
	contentType() string
	opening(resp Response) string
	thinking(resp Response) []string
	text(resp Response) []string
	toolCall(resp Response, index int) []string
	interruption(message string) string
	closing(resp Response) string
}

// A refusalError is a service's own words for a request that it does not take.
type refusalError string

func (e refusalError) Error() string { return string(e) }

func frames(d dialect, resp Response) []string {
	out := slices.Concat([]string{d.opening(resp)}, d.thinking(resp), d.text(resp))
	for i := range resp.Calls {
		out = append(out, d.toolCall(resp, i)...)
	}
	switch {
	case resp.Error != "":
		return append(out, d.interruption(resp.Error))
	case resp.EOF:
		return out
	}
	return append(out, d.closing(resp))
}

// eachDelta makes a frame of each piece of text.
func eachDelta(text string, frame func(delta string) string) []string {
	var out []string
	for _, delta := range deltas(text) {
		out = append(out, frame(delta))
	}
	return out
}

// enclosed adds the events that open and close a block to its first and last frames.
func enclosed(start string, frames []string, stop string) []string {
	if len(frames) == 0 {
		return []string{start + stop}
	}
	frames[0] = start + frames[0]
	frames[len(frames)-1] += stop
	return frames
}

// textIndex and callIndex number the blocks of a reply: its thinking and its text, if it has them, and
// then its calls.
func textIndex(resp Response) int { return min(len(resp.Thinking), 1) }

func callIndex(resp Response, call int) int { return textIndex(resp) + min(len(resp.Text), 1) + call }

// namedEvent is an event whose name is also its type.
func namedEvent(kind string, o object) string {
	o["type"] = kind
	return "event: " + kind + "\ndata: " + o.String() + "\n\n"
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

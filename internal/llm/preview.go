package llm

import (
	"strings"
	"unicode"
)

// A preview passes one attempt's answer to [Call.Wrote] as it arrives, without
// the thinking that some servers leave at the start of the text.
type preview struct {
	wrote    func(attempt int, text string)
	attempt  int
	wantJSON bool

	start     int  // the text before this is thinking, blank, or already shown
	searched  int  // no closing tag ends before this
	answering bool // the thinking is over
}

func newPreview(call Call, attempt int) preview {
	return preview{wrote: call.Wrote, attempt: attempt, wantJSON: len(call.Prompt.Schema.JSON) > 0}
}

// show is given all the text so far, and whether that is the whole reply.
func (p *preview) show(text string, whole bool) {
	if p.wrote == nil {
		return
	}
	p.answering = p.answering || p.skipThinking(text, whole)
	if p.answering && p.start < len(text) {
		p.wrote(p.attempt, text[p.start:])
		p.start = len(text)
	}
}

// skipThinking moves start towards the answer, and reports whether it is there.
func (p *preview) skipThinking(text string, whole bool) bool {
	for {
		rest := strings.TrimLeftFunc(text[p.start:], unicode.IsSpace)
		p.start = len(text) - len(rest)
		if strings.HasPrefix(thinkOpen, rest) {
			return false // too soon to tell
		}
		// Prose where JSON is expected may be thinking whose opening tag was in the chat template.
		tagged := strings.HasPrefix(rest, thinkOpen)
		if !tagged && (!p.wantJSON || rest[0] == '{' || rest[0] == '`') {
			return true
		}
		from := max(p.start, p.searched-len(thinkClose))
		end := strings.Index(text[from:], thinkClose)
		if end < 0 {
			p.searched = len(text)
			return whole && !tagged
		}
		p.start = from + end + len(thinkClose)
	}
}

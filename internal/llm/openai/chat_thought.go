package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// These stand in for thinking that a server insists on, where a turn has none.
const (
	noReasoning = " "                                // DeepSeek refuses an empty one
	noSignature = "skip_thought_signature_validator" // Gemini's own value for a call that it did not make
)

// A thought is the [llm.Thought] of Chat Completions: the fields of a message in which servers put their
// thinking. A server is sent back the one that it used.
type thought struct {
	ReasoningContent string   `json:"reasoning_content,omitempty"` // DeepSeek, llama.cpp
	Reasoning        string   `json:"reasoning,omitempty"`         // vLLM, Groq
	Details          []detail `json:"reasoning_details,omitempty"` // OpenRouter
}

// A detail keeps every field that the server gave it, known or not.
type detail map[string]json.RawMessage

func thoughtOf(m llm.Message, omit wire.Param) thought {
	var t thought
	if json.Unmarshal(m.Thought, &t) != nil {
		t = thought{}
	}
	if t.ReasoningContent == "" && omit.Has(wire.UnreasonedTurns) {
		t.ReasoningContent = noReasoning
	}
	return t
}

// A thoughtBuilder joins the deltas of a thought.
type thoughtBuilder struct {
	reasoningContent, reasoning strings.Builder
	details                     []*detailBuilder
}

type detailBuilder struct {
	place  string // its type and index
	field  string // the one that text belongs in, if any
	fields detail
	text   strings.Builder
}

// textFields names the field that streams in pieces, for each type of detail that has one.
var textFields = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}

func (b *thoughtBuilder) add(delta gjson.Result) {
	b.reasoningContent.WriteString(delta.Get("reasoning_content").Str)
	b.reasoning.WriteString(delta.Get("reasoning").Str)
	for _, piece := range delta.Get("reasoning_details").Array() {
		kind := piece.Get("type").Str
		place, field := kind+piece.Get("index").Raw, textFields[kind]
		if last := len(b.details) - 1; last < 0 || field == "" || b.details[last].place != place {
			b.details = append(b.details, &detailBuilder{place: place, field: field, fields: detail{}})
		}
		b.details[len(b.details)-1].add(piece)
	}
}

func (d *detailBuilder) add(piece gjson.Result) {
	for name, value := range piece.ForEach {
		switch {
		case name.Str == d.field:
			d.text.WriteString(value.Str)
		case value.String() != "": // a signature is empty until the last piece
			d.fields[name.Str] = json.RawMessage(value.Raw)
		}
	}
}

// build returns nil if there was no thinking. A server that uses several fields repeats itself in them,
// so only the fullest is kept.
func (b *thoughtBuilder) build() (llm.Thought, error) {
	switch {
	case len(b.details) > 0:
		return b.buildDetails()
	case b.reasoningContent.Len() > 0:
		return json.Marshal(thought{ReasoningContent: b.reasoningContent.String()})
	case b.reasoning.Len() > 0:
		return json.Marshal(thought{Reasoning: b.reasoning.String()})
	}
	return nil, nil
}

func (b *thoughtBuilder) buildDetails() (llm.Thought, error) {
	var t thought
	for _, d := range b.details {
		if d.field != "" {
			d.fields[d.field] = gjson.AppendJSONString(nil, d.text.String())
		}
		t.Details = append(t.Details, d.fields)
	}
	return json.Marshal(t)
}

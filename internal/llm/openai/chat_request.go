package openai

import (
	"cmp"
	"encoding/json"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// A request is the body of a chat completion. The SDK's own type scans the
// prompt once more for each level of its nested encoders.
type request struct {
	Model               string          `json:"model"`
	Messages            []message       `json:"messages"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	Seed                *int32          `json:"seed,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitzero"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitzero"`
	ReasoningEffort     llm.Effort      `json:"reasoning_effort,omitempty"`
	ResponseFormat      *format         `json:"response_format,omitempty"`
	Tools               []tool          `json:"tools,omitempty"`
	Plugins             json.RawMessage `json:"plugins,omitempty"`
}

type message struct {
	Role       llm.Role `json:"role"`
	Content    *string  `json:"content,omitempty"`
	ToolCalls  []tool   `json:"tool_calls,omitempty"`
	ToolCallID string   `json:"tool_call_id,omitempty"`
	thought
}

type format struct {
	Type       string `json:"type"`
	JSONSchema schema `json:"json_schema"`
}

type schema struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// A tool is one that is offered, or a call of one.
type tool struct {
	ID       string   `json:"id,omitempty"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	Extra    struct {
		Google struct {
			ThoughtSignature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

type function struct {
	Name        string          `json:"name"`
	Description *string         `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   *string         `json:"arguments,omitempty"`
}

func (p *Provider) request(req llm.Request, omit wire.Param) request {
	out := request{Model: req.Model, Messages: messages(req.Prompt, omit), Stream: true}
	if !omit.Has(wire.StreamOptions) {
		out.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if !omit.Has(wire.Effort) {
		out.ReasoningEffort = req.Effort
	}
	if !omit.Has(wire.Temperature) {
		out.Temperature = new(req.Temperature)
	}
	if !omit.Has(wire.Seed) {
		out.Seed = new(req.Seed)
	}
	// OpenAI's reasoning models refuse the old name. Other servers may ignore
	// the new one, and write with no cap at all.
	if newName := p.azure || p.hasResponses; newName != omit.Has(wire.CapName) {
		out.MaxCompletionTokens = req.MaxOutputTokens
	} else {
		out.MaxTokens = req.MaxOutputTokens
	}
	if len(req.Schema.JSON) > 0 {
		out.ResponseFormat = &format{
			Type: "json_schema", JSONSchema: schema{Name: schemaName(req.Schema), Schema: req.Schema.JSON, Strict: req.Schema.Strict},
		}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Function: function{Name: t.Name, Description: &t.Description, Parameters: t.Schema}})
	}
	if p.server.URL.Hostname() == "openrouter.ai" && !omit.Has(wire.Plugins) {
		// By default it drops the middle of a prompt that is too long for a small model.
		out.Plugins = json.RawMessage(`[{"id":"context-compression","enabled":false}]`)
	}
	return out
}

func messages(prompt llm.Prompt, omit wire.Param) []message {
	var out []message
	if prompt.System != "" {
		out = append(out, message{Role: "system", Content: new(prompt.System)})
	}
	for _, m := range prompt.Messages {
		sent := message{Role: cmp.Or(m.Role, llm.User), ToolCallID: m.Answers.ID}
		if text := m.Content(); text != "" || len(m.Calls) == 0 { // some gateways refuse an empty text beside calls
			sent.Content = &text
		}
		if m.Role == llm.Assistant {
			sent.thought = thoughtOf(m, omit)
		}
		for i, c := range m.Calls {
			call := tool{ID: c.ID, Type: "function", Function: function{Name: c.Name, Arguments: new(string(c.Arguments))}}
			if i == 0 && omit.Has(wire.UnsignedCalls) { // Gemini signs only the first call of a turn
				c.Signature = cmp.Or(c.Signature, noSignature)
			}
			call.Extra.Google.ThoughtSignature = c.Signature
			sent.ToolCalls = append(sent.ToolCalls, call)
		}
		out = append(out, sent)
	}
	return out
}

func schemaName(schema llm.Schema) string { return cmp.Or(schema.Name, "reply") }

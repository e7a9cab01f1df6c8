package openai

import (
	"cmp"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

func (p *Provider) params(req llm.Request, omit wire.Param) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{
		Model:         req.Model,
		Messages:      messages(req.Prompt),
		StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	if !omit.Has(wire.Temperature) {
		params.Temperature = sdk.Float(req.Temperature)
	}
	if !omit.Has(wire.Seed) {
		params.Seed = sdk.Int(int64(req.Seed))
	}
	if req.MaxOutputTokens > 0 && !omit.Has(wire.Cap) {
		// OpenAI's reasoning models refuse the old name. Other servers may ignore
		// the new one, and write with no cap at all.
		newName := p.azure || strings.HasSuffix(p.server.URL.Hostname(), "api.openai.com")
		if limit := sdk.Int(int64(req.MaxOutputTokens)); newName != omit.Has(wire.CapName) {
			params.MaxCompletionTokens = limit
		} else {
			params.MaxTokens = limit
		}
	}
	if len(req.Schema.JSON) > 0 {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name:   cmp.Or(req.Schema.Name, "reply"),
				Schema: req.Schema.JSON,
				Strict: sdk.Bool(req.Schema.Strict),
			},
		}
	}
	for _, tool := range req.Tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: sdk.String(tool.Description)}
		// The SDK's own field is a map, which loses the order of the properties.
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	return params
}

func messages(prompt llm.Prompt) []sdk.ChatCompletionMessageParamUnion {
	var out []sdk.ChatCompletionMessageParamUnion
	if prompt.System != "" {
		out = append(out, sdk.SystemMessage(prompt.System))
	}
	for _, m := range prompt.Messages {
		switch m.Role {
		case llm.Assistant:
			out = append(out, assistantMessage(m))
		case llm.ToolOutput:
			out = append(out, sdk.ToolMessage(m.Text, m.Answers.ID))
		default:
			out = append(out, sdk.UserMessage(m.Text))
		}
	}
	return out
}

func assistantMessage(m llm.Message) sdk.ChatCompletionMessageParamUnion {
	out := sdk.AssistantMessage(m.Text)
	if m.Text == "" && len(m.Calls) > 0 {
		out.OfAssistant = new(sdk.ChatCompletionAssistantMessageParam) // some gateways refuse an empty text
	}
	for _, call := range m.Calls {
		sent := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Arguments)},
		}
		if call.Signature != "" {
			sent.SetExtraFields(map[string]any{"extra_content": map[string]any{"google": map[string]string{"thought_signature": call.Signature}}})
		}
		out.OfAssistant.ToolCalls = append(out.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: sent})
	}
	return out
}

// A reader follows one reply. A refusal streams in a field of its own and then
// finishes with an ordinary "stop".
type reader struct{ refused bool }

func (r *reader) read(event sdk.ChatCompletionChunk) (llm.Chunk, error) {
	if err := wire.Failure(event.RawJSON()); err != nil {
		return llm.Chunk{}, err
	}
	chunk := llm.Chunk{Usage: llm.Usage{InputTokens: int(event.Usage.PromptTokens), OutputTokens: int(event.Usage.CompletionTokens)}}
	if len(event.Choices) == 0 {
		return chunk, nil
	}
	choice := event.Choices[0]
	delta := gjson.Parse(choice.Delta.RawJSON())
	chunk.Text = choice.Delta.Content + choice.Delta.Refusal
	chunk.Thinking = cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str)
	for _, call := range delta.Get("tool_calls").Array() {
		chunk.Calls = append(chunk.Calls, llm.CallPiece{
			Index:     int(call.Get("index").Int()),
			ID:        call.Get("id").Str,
			Name:      call.Get("function.name").Str,
			Arguments: call.Get("function.arguments").String(), // a few servers send an object
			Signature: call.Get("extra_content.google.thought_signature").Str,
		})
	}
	r.refused = r.refused || choice.Delta.Refusal != ""

	var err error
	if chunk.Stop, err = wire.Stop(choice.FinishReason); chunk.Stop != "" && r.refused {
		chunk.Stop = llm.StopRefused
	}
	return chunk, err
}

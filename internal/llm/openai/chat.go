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
	return params
}

func messages(prompt llm.Prompt) []sdk.ChatCompletionMessageParamUnion {
	var out []sdk.ChatCompletionMessageParamUnion
	if prompt.System != "" {
		out = append(out, sdk.SystemMessage(prompt.System))
	}
	for _, m := range prompt.Messages {
		if m.Role == llm.Assistant {
			out = append(out, sdk.AssistantMessage(m.Text))
		} else {
			out = append(out, sdk.UserMessage(m.Text))
		}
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
	r.refused = r.refused || choice.Delta.Refusal != ""

	var err error
	if chunk.Stop, err = wire.Stop(choice.FinishReason); chunk.Stop != "" && r.refused {
		chunk.Stop = llm.StopRefused
	}
	return chunk, err
}

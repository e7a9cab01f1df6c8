package openai

import (
	"crypto/sha256"
	"encoding/hex"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

const leastResponseCap = 16 // the API refuses a lower one

type (
	item      = responses.ResponseInputItemUnionParam
	reasoning = responses.ResponseReasoningItemParam
)

// responseParams builds a request that the server keeps nothing of. Schemas are passed as they are written,
// because the SDK's types hold them in maps, which lose the order in which the model should write its fields.
func responseParams(req llm.Request, omit wire.Param) responses.ResponseNewParams {
	params := responses.ResponseNewParams{Model: req.Model, Store: sdk.Bool(false)}
	if req.System != "" {
		params.Instructions = sdk.String(req.System)
	}
	for _, m := range req.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items(m, omit)...)
		if m.Shared != "" && !omit.Has(wire.CacheMarks) {
			// Requests with one key are routed to one cache.
			sum := sha256.Sum256([]byte(m.Shared))
			params.PromptCacheKey = sdk.String(hex.EncodeToString(sum[:16]))
		}
	}
	if req.MaxOutputTokens > 0 {
		params.MaxOutputTokens = sdk.Int(int64(max(req.MaxOutputTokens, leastResponseCap)))
	}
	if !omit.Has(wire.Temperature) {
		params.Temperature = sdk.Float(req.Temperature)
	}
	if !omit.Has(wire.Effort) {
		params.Reasoning.Effort = sdk.ReasoningEffort(req.Effort)
	}
	if !omit.Has(wire.EncryptedThoughts) {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if len(req.Schema.JSON) > 0 {
		format := &responses.ResponseFormatTextJSONSchemaConfigParam{Name: schemaName(req.Schema), Strict: sdk.Bool(req.Schema.Strict)}
		format.SetExtraFields(map[string]any{"schema": req.Schema.JSON})
		params.Text.Format.OfJSONSchema = format
	}
	for _, t := range req.Tools {
		// Strict, the default, would make every optional argument required.
		tool := &responses.FunctionToolParam{Name: t.Name, Description: sdk.String(t.Description), Strict: sdk.Bool(false)}
		tool.SetExtraFields(map[string]any{"parameters": t.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: tool})
	}
	return params
}

func items(m llm.Message, omit wire.Param) []item {
	switch {
	case m.Role == llm.Assistant:
		return assistantItems(m)
	case m.Role == llm.ToolOutput:
		output := responses.ResponseInputItemParamOfFunctionCallOutput(m.Text)
		output.OfFunctionCallOutput.CallID = sdk.String(m.Answers.ID)
		return []item{output}
	case m.Shared == "" || omit.Has(wire.CacheMarks):
		return []item{responses.ResponseInputItemParamOfMessage(m.Content(), responses.EasyInputMessageRoleUser)}
	}
	// Newer models cache a prompt only at a mark or at its end, where no two seats agree.
	parts := responses.ResponseInputMessageContentListParam{{OfInputText: &responses.ResponseInputTextParam{
		Text: m.Shared, PromptCacheBreakpoint: responses.NewResponseInputTextPromptCacheBreakpointParam(),
	}}}
	if m.Text != "" {
		parts = append(parts, responses.ResponseInputContentParamOfInputText(m.Text))
	}
	return []item{responses.ResponseInputItemParamOfMessage(parts, responses.EasyInputMessageRoleUser)}
}

// assistantItems gives an item its id only along with the turn's reasoning, since the API refuses
// either without the other.
func assistantItems(m llm.Message) []item {
	var out []item
	for _, b := range wire.Blocks[reasoning](responsesProtocol, m) {
		switch b.Kind {
		case wire.ThinkingBlock:
			out = append(out, item{OfReasoning: b.Thinking})
		case wire.CallBlock:
			call := responses.ResponseInputItemParamOfFunctionCall(string(b.Call.Arguments), b.Call.ID, b.Call.Name)
			if b.ID != "" {
				call.OfFunctionCall.ID = sdk.String(b.ID)
			}
			out = append(out, call)
		case wire.TextBlock:
			out = append(out, assistantText(m.Content(), b))
		}
	}
	return out
}

func assistantText(text string, b wire.Block[reasoning]) item {
	if b.ID == "" {
		message := responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleAssistant)
		message.OfMessage.Type = responses.EasyInputMessageTypeMessage
		return message
	}
	content := &responses.ResponseOutputTextParam{Text: text, Annotations: []responses.ResponseOutputTextAnnotationUnionParam{}}
	return item{OfOutputMessage: &responses.ResponseOutputMessageParam{
		ID: b.ID, Phase: responses.ResponseOutputMessagePhase(b.Phase), Status: responses.ResponseOutputMessageStatusCompleted,
		Content: []responses.ResponseOutputMessageContentUnionParam{{OfOutputText: content}},
	}}
}

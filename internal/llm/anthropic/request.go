package anthropic

import (
	"cmp"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

type block = sdk.ContentBlockParamUnion

// params builds a request. Schemas are passed as they are written, because the SDK's types hold them in
// maps, which lose the order in which the model should write its fields.
func params(req llm.Request, omit wire.Param) sdk.MessageNewParams {
	var mark sdk.CacheControlEphemeralParam
	if !omit.Has(wire.CacheMarks) {
		mark = sdk.NewCacheControlEphemeralParam()
	}
	params := sdk.MessageNewParams{Model: req.Model, MaxTokens: int64(req.MaxOutputTokens), Messages: messages(req.Prompt, mark)}
	params.Thinking, params.OutputConfig.Effort = thinking(req.Effort, omit)
	if req.System != "" {
		// Every seat and round of a debate starts with the same rules.
		params.System = []sdk.TextBlockParam{{Text: req.System, CacheControl: mark}}
	}
	if !omit.Has(wire.Temperature) {
		params.SetExtraFields(map[string]any{"temperature": min(req.Temperature, 1)})
	}
	if len(req.Schema.JSON) > 0 {
		params.OutputConfig.Format.SetExtraFields(map[string]any{"schema": req.Schema.JSON})
	}
	for _, t := range req.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: t.Name, Description: sdk.String(t.Description), InputSchema: param.Override[sdk.ToolInputSchemaParam](t.Schema),
		}})
	}
	return params
}

// thinking maps an effort to the API's switch and level. Its lowest level is low, which is also what
// a model that cannot stop thinking is asked for.
func thinking(effort llm.Effort, omit wire.Param) (config sdk.ThinkingConfigParamUnion, level sdk.OutputConfigEffort) {
	switch {
	// A model that is not thinking does not ask for the thinking of its earlier turns.
	case omit.Has(wire.UnreasonedTurns), effort == llm.EffortNone && !omit.Has(wire.Thinking):
		return sdk.ThinkingConfigParamUnion{OfDisabled: new(sdk.NewThinkingConfigDisabledParam())}, ""
	case !omit.Has(wire.Thinking):
		config.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{}
	}
	switch {
	case omit.Has(wire.Effort):
		return config, ""
	case effort == llm.EffortNone, effort == llm.EffortMinimal:
		return config, sdk.OutputConfigEffortLow
	}
	return config, sdk.OutputConfigEffort(effort)
}

func messages(prompt llm.Prompt, mark sdk.CacheControlEphemeralParam) []sdk.MessageParam {
	var (
		out     []sdk.MessageParam
		content []block
	)
	for i, m := range prompt.Messages {
		content = append(content, blocks(m, mark)...)
		last := i == len(prompt.Messages)-1
		// The results of one turn's calls must share a message.
		if len(content) == 0 || !last && prompt.Messages[i+1].Role == llm.ToolOutput && m.Role == llm.ToolOutput {
			continue
		}
		if last && len(prompt.Tools) > 0 {
			// The next turn sends all of this again.
			*content[len(content)-1].GetCacheControl() = mark
		}
		if m.Role == llm.Assistant {
			out = append(out, sdk.NewAssistantMessage(content...))
		} else {
			out = append(out, sdk.NewUserMessage(content...))
		}
		content = nil
	}
	return out
}

func blocks(m llm.Message, mark sdk.CacheControlEphemeralParam) []block {
	if m.Role == llm.ToolOutput {
		return []block{sdk.NewToolResultBlock(m.Answers.ID, cmp.Or(m.Text, "(no output)"), false)}
	}
	var content []block
	for _, b := range wire.Blocks[block](protocol, m) {
		switch b.Kind {
		case wire.ThinkingBlock:
			content = append(content, *b.Thinking)
		case wire.TextBlock:
			content = append(content, textBlocks(m, mark)...)
		case wire.CallBlock:
			content = append(content, sdk.NewToolUseBlock(b.Call.ID, b.Call.Arguments, b.Call.Name))
		}
	}
	return content
}

// textBlocks ends a block, with a cache mark, where the shared text ends.
// The API refuses a blank block, so it makes none.
func textBlocks(m llm.Message, mark sdk.CacheControlEphemeralParam) []block {
	var content []block
	if strings.TrimSpace(m.Shared) != "" {
		content = append(content, block{OfText: &sdk.TextBlockParam{Text: m.Shared, CacheControl: mark}})
	}
	if strings.TrimSpace(m.Text) != "" {
		content = append(content, sdk.NewTextBlock(m.Text))
	}
	return content
}

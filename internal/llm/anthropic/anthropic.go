// Package anthropic is the provider for Anthropic's Messages API. It imports
// llm, llm/wire and Anthropic's SDK.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// apiVersion is the one that compatible servers speak too. The SDK's own is
// newer, and its requests have no temperature.
const apiVersion = "2023-06-01"

// A Provider is one server of the Messages API.
type Provider struct {
	server   *wire.Server
	messages sdk.MessageService
	models   sdk.ModelService
}

// New defaults to Anthropic itself.
func New(endpoint llm.Endpoint) (*Provider, error) {
	server, err := wire.New(endpoint, wire.Vendor{
		DefaultURL:  "https://api.anthropic.com",
		KeyHeader:   "X-Api-Key",
		Optional:    []wire.Param{wire.Tools, wire.Temperature, wire.Schema},
		MayBeOllama: true,
	})
	if err != nil {
		return nil, err
	}
	// Services and not a Client, which would read ANTHROPIC_API_KEY and its kin
	// and send them to whichever server this is.
	options := []option.RequestOption{
		option.WithBaseURL(strings.TrimSuffix(server.URL.String(), "/v1") + "/"),
		option.WithHTTPClient(server.HTTP),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithHeader("Anthropic-Version", apiVersion),
	}
	return &Provider{server: server, messages: sdk.NewMessageService(options...), models: sdk.NewModelService(options...)}, nil
}

// Check implements [llm.Provider].
func (p *Provider) Check(ctx context.Context, model string) error {
	// Only this route knows aliases, but compatible servers may have only the list.
	_, err := p.models.Get(ctx, model, sdk.ModelGetParams{})
	if wire.Status(err) != http.StatusNotFound {
		return p.server.Explain(ctx, model, err)
	}
	var list []byte
	if _, err := p.models.List(ctx, sdk.ModelListParams{}, option.WithResponseBodyInto(&list)); err != nil {
		return p.server.Explain(ctx, model, err)
	}
	return p.server.Offers(string(list), model)
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if !req.Schema.Strict {
		req = wire.WithoutSchema(req) // the API refuses open objects, bounds and recursion
	}
	return p.server.Stream(ctx, req, p.exchange)
}

func (p *Provider) exchange(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		stream := p.messages.NewStreaming(ctx, params(req), options(req, omit)...)
		defer stream.Close()
		var reply reader
		for stream.Next() {
			event := stream.Current()
			if chunk, err := reply.read(&event); !yield(chunk, err) || err != nil || event.Type == "message_stop" {
				return
			}
		}
		err := stream.Err()
		if event, ok := errors.AsType[*sdk.Error](err); ok {
			err = cmp.Or(wire.Failure(event.RawJSON()), err)
		}
		if err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

func params(req llm.Request) sdk.MessageNewParams {
	params := sdk.MessageNewParams{Model: req.Model, MaxTokens: int64(req.MaxOutputTokens)}
	if req.System != "" {
		// Every seat and round of a debate starts with the same rules.
		params.System = []sdk.TextBlockParam{{Text: req.System, CacheControl: sdk.NewCacheControlEphemeralParam()}}
	}
	var content []sdk.ContentBlockParamUnion
	for i, m := range req.Messages {
		content = append(content, blocks(m)...)
		last := i == len(req.Messages)-1
		// The results of one turn's calls must share a message.
		if len(content) == 0 || !last && req.Messages[i+1].Role == llm.ToolOutput && m.Role == llm.ToolOutput {
			continue
		}
		if last && len(req.Tools) > 0 {
			// The next turn sends all of this again.
			*content[len(content)-1].GetCacheControl() = sdk.NewCacheControlEphemeralParam()
		}
		if m.Role == llm.Assistant {
			params.Messages = append(params.Messages, sdk.NewAssistantMessage(content...))
		} else {
			params.Messages = append(params.Messages, sdk.NewUserMessage(content...))
		}
		content = nil
	}
	return params
}

func blocks(m llm.Message) []sdk.ContentBlockParamUnion {
	if m.Role == llm.ToolOutput {
		return []sdk.ContentBlockParamUnion{sdk.NewToolResultBlock(m.Answers.ID, cmp.Or(m.Text, "(no output)"), false)}
	}
	content := textBlocks(m)
	for _, call := range m.Calls {
		content = append(content, sdk.NewToolUseBlock(call.ID, call.Arguments, call.Name))
	}
	return content
}

// textBlocks ends a block, with a cache breakpoint, where the shared text ends.
// The API refuses a blank block, so it makes none.
func textBlocks(m llm.Message) []sdk.ContentBlockParamUnion {
	var content []sdk.ContentBlockParamUnion
	if strings.TrimSpace(m.Shared) != "" {
		cached := &sdk.TextBlockParam{Text: m.Shared, CacheControl: sdk.NewCacheControlEphemeralParam()}
		content = append(content, sdk.ContentBlockParamUnion{OfText: cached})
	}
	if strings.TrimSpace(m.Text) != "" {
		content = append(content, sdk.NewTextBlock(m.Text))
	}
	return content
}

// options sets what the SDK's types cannot: they have no temperature, and hold
// a schema in a map, losing the order in which the model should write its fields.
func options(req llm.Request, omit wire.Param) []option.RequestOption {
	var options []option.RequestOption
	if !omit.Has(wire.Temperature) {
		options = append(options, option.WithJSONSet("temperature", min(req.Temperature, 1)))
	}
	if len(req.Schema.JSON) > 0 {
		options = append(options,
			option.WithJSONSet("output_config.format.type", "json_schema"),
			option.WithJSONSet("output_config.format.schema", req.Schema.JSON))
	}
	var tools []tool
	for _, t := range req.Tools {
		tools = append(tools, tool(t))
	}
	if len(tools) > 0 {
		options = append(options, option.WithJSONSet("tools", tools))
	}
	return options
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

// A reader follows one reply. Its input is billed in three parts, and a later
// event may restate any of them.
type reader struct{ fresh, cacheWritten, cacheRead int64 }

func (r *reader) read(event *sdk.MessageStreamEventUnion) (llm.Chunk, error) {
	switch event.Type {
	case "message_start":
		u := event.Message.Usage
		return llm.Chunk{Usage: r.usage(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, 0)}, nil
	case "content_block_start":
		if block := event.ContentBlock; block.Type == "tool_use" {
			return llm.Chunk{Calls: []llm.CallPiece{{Index: int(event.Index), ID: block.ID, Name: block.Name, Arguments: wholeInput(event)}}}, nil
		}
		return llm.Chunk{Text: event.ContentBlock.Text, Thinking: event.ContentBlock.Thinking}, nil
	case "content_block_delta":
		if event.Delta.Type == "input_json_delta" {
			return llm.Chunk{Calls: []llm.CallPiece{{Index: int(event.Index), Arguments: event.Delta.PartialJSON}}}, nil
		}
		return llm.Chunk{Text: event.Delta.Text, Thinking: event.Delta.Thinking}, nil
	case "message_delta":
		u := event.Usage
		stop, err := wire.Stop(string(event.Delta.StopReason))
		return llm.Chunk{Stop: stop, Usage: r.usage(u.InputTokens, u.CacheCreationInputTokens, u.CacheReadInputTokens, u.OutputTokens)}, err
	}
	return llm.Chunk{}, nil
}

// wholeInput is the arguments of a call from a server that does not stream them.
// The others open with an empty object.
func wholeInput(event *sdk.MessageStreamEventUnion) string {
	if input := gjson.Get(event.RawJSON(), "content_block.input"); len(input.Map()) > 0 {
		return input.Raw
	}
	return ""
}

func (r *reader) usage(fresh, cacheWritten, cacheRead, output int64) llm.Usage {
	*r = reader{cmp.Or(fresh, r.fresh), cmp.Or(cacheWritten, r.cacheWritten), cmp.Or(cacheRead, r.cacheRead)}
	return llm.Usage{InputTokens: int(r.fresh + r.cacheWritten + r.cacheRead), OutputTokens: int(output)}
}

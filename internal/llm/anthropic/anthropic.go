// Package anthropic is the provider for Anthropic's Messages API. It imports
// llm, llm/wire and Anthropic's SDK.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// protocol names this provider's thoughts.
const protocol = "messages"

// apiVersion is the one that compatible servers speak too. The SDK's own is
// newer, and its requests have no temperature.
const apiVersion = "2023-06-01"

// A Provider is one server of the Messages API.
type Provider struct {
	server   *wire.Server
	base     string // ends in a slash
	messages sdk.MessageService
	models   sdk.ModelService
}

// New defaults to Anthropic itself.
func New(endpoint llm.Endpoint) (*Provider, error) {
	server, err := wire.New(endpoint, wire.Vendor{
		DefaultURL: "https://api.anthropic.com",
		KeyHeader:  "X-Api-Key",
		Optional: []wire.Param{
			wire.Tools, wire.Temperature, wire.Thoughts, wire.Thinking, wire.Effort, wire.Schema, wire.CacheMarks, wire.UnreasonedTurns,
		},
		MayBeOllama: true,
	})
	if err != nil {
		return nil, err
	}
	base := strings.TrimSuffix(server.URL.String(), "/v1") + "/"
	// Services and not a Client, which would read ANTHROPIC_API_KEY and its kin
	// and send them to whichever server this is.
	options := []option.RequestOption{
		option.WithBaseURL(base),
		option.WithHTTPClient(server.HTTP),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(),
		option.WithHeader("Anthropic-Version", apiVersion),
	}
	return &Provider{server: server, base: base, messages: sdk.NewMessageService(options...), models: sdk.NewModelService(options...)}, nil
}

// Check implements [llm.Provider].
func (p *Provider) Check(ctx context.Context, model string) error {
	// Only this route knows aliases, but compatible servers may have only the list, or neither.
	_, err := p.models.Get(ctx, model, sdk.ModelGetParams{})
	if !wire.NoRoute(err) {
		return p.server.Explain(ctx, model, err)
	}
	var list []byte
	_, err = p.models.List(ctx, sdk.ModelListParams{}, option.WithResponseBodyInto(&list))
	switch {
	case wire.NoRoute(err):
		return p.server.Probe(ctx, p.base+"v1/messages", model)
	case err != nil:
		return p.server.Explain(ctx, model, err)
	}
	return p.server.Offers(string(list), model)
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if !req.Schema.Strict {
		req = wire.WithoutSchema(req) // the API refuses open objects, bounds and recursion
	}
	return p.server.Stream(ctx, req, p.exchange, 0)
}

func (p *Provider) exchange(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		stream := p.messages.NewStreaming(ctx, params(req, omit))
		defer stream.Close()
		reply := reader{keepThought: len(req.Tools) > 0, held: map[heldKey]*strings.Builder{}}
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

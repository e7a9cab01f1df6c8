// Package openai is the provider for OpenAI, Azure OpenAI and every server that
// speaks their chat completions. It imports llm, llm/wire and OpenAI's SDK.
package openai

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// A Provider is one server of chat completions and embeddings.
type Provider struct {
	server     *wire.Server
	chat       sdk.ChatCompletionService
	models     sdk.ModelService
	embeddings sdk.EmbeddingService

	azure       bool
	deployments string // the prefix of each model's own URL, in Azure's classic API
}

// New defaults to OpenAI itself. The URL of a compatible server ends in /v1.
func New(endpoint llm.Endpoint) (*Provider, error) {
	server, err := wire.New(endpoint, wire.Vendor{
		DefaultURL:  "https://api.openai.com/v1",
		Optional:    optional(),
		MayBeOllama: true,
	})
	if err != nil {
		return nil, err
	}
	return newProvider(server, server.URL.String()), nil
}

// NewAzure takes the URL of a resource, and deployment names as models. It uses
// the v1 API, or the classic one if the URL has an api-version parameter.
func NewAzure(endpoint llm.Endpoint) (*Provider, error) {
	server, err := wire.New(endpoint, wire.Vendor{
		KeyHeader: "Api-Key",
		Optional:  optional(),
		ModelNoun: "deployment",
	})
	if err != nil {
		return nil, err
	}
	// The portal shows URLs that go on past the resource.
	base := server.URL
	root, rest, _ := strings.Cut(base.Path+"/", "/openai/")
	classic := server.Query.Has("api-version") && !strings.HasPrefix(rest, "v1/")
	base.Path = strings.TrimSuffix(root, "/") + "/openai"
	if !classic {
		base.Path += "/v1"
	}
	p := newProvider(server, base.String())
	p.azure = true
	if classic {
		p.deployments = base.String() + "/deployments/"
	}
	return p, nil
}

func optional() []wire.Param {
	return []wire.Param{wire.Tools, wire.Temperature, wire.Seed, wire.CapName, wire.Cap, wire.Schema}
}

// newProvider builds services and not a Client, which would read OPENAI_API_KEY
// and its kin and send them to whichever server this is.
func newProvider(server *wire.Server, base string) *Provider {
	options := []option.RequestOption{option.WithBaseURL(base + "/"), option.WithHTTPClient(server.HTTP), option.WithMaxRetries(0)}
	return &Provider{
		server:     server,
		chat:       sdk.NewChatCompletionService(options...),
		models:     sdk.NewModelService(options...),
		embeddings: sdk.NewEmbeddingService(options...),
	}
}

// Check implements [llm.Provider]. Azure lists no deployments, so there it
// proves only the URL and the key.
func (p *Provider) Check(ctx context.Context, model string) error {
	var list []byte
	_, err := p.models.List(ctx, option.WithResponseBodyInto(&list))
	switch {
	case wire.Status(err) == http.StatusForbidden && strings.Contains(err.Error(), "api.model.read"):
		return nil // a restricted key, which may chat without being allowed to list
	case err != nil, p.azure:
		return p.server.Explain(ctx, model, err)
	}
	return p.server.Offers(string(list), model)
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	return p.server.Stream(ctx, req, p.exchange)
}

func (p *Provider) exchange(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
	return func(yield func(llm.Chunk, error) bool) {
		// Events mode leaves errors to us: the SDK takes `"error": null` for one.
		stream := p.chat.NewStreaming(ctx, p.params(req, omit), p.options(req.Model)...).WithEventsMode()
		defer stream.Close()
		var reply reader
		for stream.Next() {
			if chunk, err := reply.read(stream.Current()); !yield(chunk, err) || err != nil {
				return
			}
		}
		if err := stream.Err(); err != nil {
			yield(llm.Chunk{}, err)
		}
	}
}

func (p *Provider) options(model string) []option.RequestOption {
	switch {
	case p.deployments != "":
		return []option.RequestOption{option.WithBaseURL(p.deployments + url.PathEscape(model) + "/")}
	case p.server.URL.Hostname() == "openrouter.ai":
		// By default it drops the middle of a prompt that is too long for a small model.
		return []option.RequestOption{option.WithJSONSet("plugins", []map[string]any{{"id": "context-compression", "enabled": false}})}
	}
	return nil
}

// Package openai is the provider for OpenAI, Azure OpenAI and every server that speaks their Chat
// Completions. It imports llm, llm/wire and OpenAI's SDK.
//
// OpenAI and Azure's v1 API are asked through the SDK's Responses client. The other servers differ from
// each other in small ways that the SDK's types reject or drop, so they share one lenient reader.
package openai

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"delibera/internal/llm"
	"delibera/internal/llm/wire"
)

// A Provider is one server of replies and embeddings.
type Provider struct {
	server     *wire.Server
	base       string
	models     sdk.ModelService
	embeddings sdk.EmbeddingService
	responses  responses.ResponseService

	azure        bool
	hasResponses bool
	deployments  bool // each model has its own URL, as in Azure's classic API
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
	p := newProvider(server, server.URL.String())
	// A region has a host such as eu.api.openai.com.
	p.hasResponses = strings.HasSuffix("."+server.URL.Hostname(), ".api.openai.com")
	return p, nil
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
	p.azure, p.deployments, p.hasResponses = true, classic, !classic
	return p, nil
}

func optional() []wire.Param {
	return []wire.Param{
		wire.Tools, wire.Temperature, wire.Seed, wire.CapName, wire.Cap, wire.Schema, wire.EncryptedThoughts, wire.Thoughts, wire.Effort,
		wire.UnreasonedTurns, wire.UnsignedCalls, wire.CacheMarks, wire.StreamOptions, wire.Plugins, wire.ResponsesAPI,
	}
}

// newProvider builds services and not a Client, which would read OPENAI_API_KEY
// and its kin and send them to whichever server this is.
func newProvider(server *wire.Server, base string) *Provider {
	options := []option.RequestOption{option.WithBaseURL(base + "/"), option.WithHTTPClient(server.HTTP), option.WithMaxRetries(0)}
	return &Provider{
		server:     server,
		base:       base + "/",
		models:     sdk.NewModelService(options...),
		embeddings: sdk.NewEmbeddingService(options...),
		responses:  responses.NewResponseService(options...),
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
	case wire.NoRoute(err):
		return p.server.Probe(ctx, p.baseURL(model)+"chat/completions", model)
	case err != nil, p.azure:
		return p.server.Explain(ctx, model, err)
	}
	return p.server.Offers(string(list), model)
}

// Stream implements [llm.Provider].
func (p *Provider) Stream(ctx context.Context, req llm.Request) iter.Seq2[llm.Chunk, error] {
	if !p.hasResponses {
		return p.server.Stream(ctx, req, p.chat, wire.ResponsesAPI|wire.EncryptedThoughts|wire.CacheMarks)
	}
	return p.server.Stream(ctx, req, func(ctx context.Context, req llm.Request, omit wire.Param) iter.Seq2[llm.Chunk, error] {
		if omit.Has(wire.ResponsesAPI) {
			return p.chat(ctx, req, omit)
		}
		return p.respond(ctx, req, omit)
	}, 0)
}

// baseURL is where a model's routes start. It ends in a slash.
func (p *Provider) baseURL(model string) string {
	if p.deployments {
		return p.base + "deployments/" + url.PathEscape(model) + "/"
	}
	return p.base
}

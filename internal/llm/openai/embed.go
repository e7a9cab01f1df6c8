package openai

import (
	"context"
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"delibera/internal/llm"
)

// Embed implements [llm.Embedder].
func (p *Provider) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	vectors, err := p.embed(ctx, model, texts)
	if err == nil {
		err = p.server.CheckEmbeddingWindow(ctx, model, texts)
	}
	if err != nil {
		return nil, p.server.ExplainEmbedding(ctx, model, texts, err)
	}
	return vectors, nil
}

func (p *Provider) embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	// The SDK's own type cannot hold float32, and takes a missing index for 0.
	var body []byte
	_, err := p.embeddings.New(ctx, sdk.EmbeddingNewParams{
		Model:          model,
		Input:          sdk.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		EncodingFormat: sdk.EmbeddingNewParamsEncodingFormatFloat,
	}, option.WithBaseURL(p.baseURL(model)), option.WithResponseBodyInto(&body))
	if err != nil {
		return nil, err
	}
	var reply struct {
		Data []struct {
			Index     *int
			Embedding []float32
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(reply.Data))
	for i, item := range reply.Data {
		if item.Index != nil {
			i = *item.Index
		}
		if i < 0 || i >= len(vectors) || vectors[i] != nil {
			return nil, &llm.Error{Fault: llm.Invalid, Message: "the server numbered its vectors wrongly"}
		}
		vectors[i] = item.Embedding
	}
	return vectors, nil
}

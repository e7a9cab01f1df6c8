package ollama

import (
	"context"
	"encoding/json"

	"github.com/ollama/ollama/api"

	"delibera/internal/llm/wire"
)

// Embed implements [llm.Embedder].
func (p *Provider) Embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	// By default Ollama embeds the start of a long text, and answers 200.
	resp, err := wire.Post(ctx, p.server, p.api+"embed", func() api.EmbedRequest {
		return api.EmbedRequest{Model: model, Input: texts, Truncate: new(false)}
	})
	if err != nil {
		return nil, p.server.ExplainEmbedding(ctx, model, texts, err)
	}
	defer resp.Body.Close()
	var reply api.EmbedResponse
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return nil, p.server.Explain(ctx, model, err)
	}
	return reply.Embeddings, nil
}

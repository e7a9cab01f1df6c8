package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"delibera/internal/app/config"
	"delibera/internal/app/dotnet"
	"delibera/internal/app/roster"
	"delibera/internal/corpus"
	"delibera/internal/corpus/pgvector"
	"delibera/internal/corpus/qdrant"
	"delibera/internal/llm"
	"delibera/internal/store/corpora"
)

// openLibrary returns nil if corpora are off.
func (n *Node) openLibrary() (library *corpus.Library, closeIndex func(), err error) {
	if n.cfg.VectorStore == config.StoreOff {
		return nil, func() {}, nil
	}
	embedder, err := n.openEmbedder()
	if err != nil {
		return nil, nil, fmt.Errorf("DELIBERA_EMBEDDING_MODEL: %w", err)
	}
	index, closeIndex, err := n.openIndex()
	if err != nil {
		return nil, nil, fmt.Errorf("DELIBERA_VECTOR_STORE_URL: %w", err)
	}
	return corpus.NewLibrary(corpora.NewCatalog(n.db), index, string(n.cfg.VectorStore), embedder, n.log), closeIndex, nil
}

func (n *Node) openIndex() (corpus.Index, func(), error) {
	switch n.cfg.VectorStore {
	case config.StorePgvector:
		url, err := dotnet.PostgresURL(n.cfg.VectorStoreURL)
		if err != nil {
			return nil, nil, fmt.Errorf("pgvector: %w", err)
		}
		index, err := pgvector.Open(url, n.cfg.KeyPrefix)
		return index, index.Close, err
	case config.StoreQdrant:
		index, err := qdrant.Open(n.cfg.VectorStoreURL, n.cfg.KeyPrefix)
		return index, func() { _ = index.Close() }, err
	default:
		return corpora.NewIndex(n.db, n.cfg.Memory.Corpora()), func() {}, nil
	}
}

// openEmbedder returns nil if there is no embedding model. It uses the first
// provider, unless the model is written PROVIDER/MODEL.
func (n *Node) openEmbedder() (corpus.Embedder, error) {
	providers, model := n.roster.Providers(), n.cfg.EmbeddingModelName()
	at := providers[0]
	if prefix, rest, found := strings.Cut(model, "/"); found && n.cfg.ProvidersFile != "" {
		if i := slices.IndexFunc(providers, func(p roster.Provider) bool { return strings.EqualFold(p.Name, prefix) }); i >= 0 {
			at, model = providers[i], rest
		}
	}
	if model == "" || at.Type.Spec().Simulated {
		return nil, nil
	}
	provider, err := openProvider(at, providerClient())
	if err != nil {
		return nil, err
	}
	embedder, ok := provider.(llm.Embedder)
	if !ok {
		return nil, fmt.Errorf("%s has no embeddings: leave it unset to search by keyword, or write PROVIDER/MODEL with another provider of a providers file", at.Type)
	}
	return llm.NewEmbeddings(embedder, model), nil
}

// sweepLibrary removes the chunks that a crash left behind.
func (n *Node) sweepLibrary(ctx context.Context) {
	if n.library == nil {
		return
	}
	every(ctx, 5*time.Minute, func() {
		if err := n.library.Sweep(ctx); err != nil {
			n.log.Debug("sweep of corpora failed", zap.Error(err))
		}
	})
}

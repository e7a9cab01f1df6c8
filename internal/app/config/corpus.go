package config

import (
	"strings"

	"delibera/internal/engine/council"
)

// A VectorStore says where the chunks of corpora are kept.
type VectorStore string

// The stores.
const (
	StoreRedis    VectorStore = "redis"
	StorePgvector VectorStore = "pgvector"
	StoreQdrant   VectorStore = "qdrant"
	StoreOff      VectorStore = "off"
)

func parseVectorStore(store VectorStore) (VectorStore, error) {
	return council.Match(string(store), StoreRedis, StorePgvector, StoreQdrant, StoreOff)
}

// EmbeddingModelName is the model that embeds documents and queries. It is empty
// if corpora are searched by keyword alone.
func (c Config) EmbeddingModelName() string {
	switch {
	case strings.EqualFold(c.EmbeddingModel, "none"), strings.EqualFold(c.EmbeddingModel, "off"):
		return ""
	case c.EmbeddingModel == "" && c.Provider == Ollama && c.ProvidersFile == "":
		return "nomic-embed-text"
	default:
		return c.EmbeddingModel
	}
}

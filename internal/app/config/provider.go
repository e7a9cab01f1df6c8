package config

import (
	"cmp"
	"strings"
)

// ModelName is the model to call. It is empty when the provider has no default
// and none is set, which [Config.Validate] refuses.
func (c Config) ModelName() string {
	spec := c.Provider.Spec()
	if spec.Simulated {
		// The setting is ignored, so that made-up text never carries a real model's name.
		return spec.Model
	}
	return cmp.Or(c.Model, spec.Model)
}

// Window is how many tokens a prompt and its reply may take together.
func (c Config) Window() int {
	return cmp.Or(c.ContextTokens, c.Provider.Spec().ContextTokens, 128_000)
}

// Concurrency is how many calls the provider gets at once from all workers
// together. Zero is no limit.
func (c Config) Concurrency() int {
	if c.ProviderConcurrency != nil {
		return *c.ProviderConcurrency
	}
	return c.Provider.Spec().Concurrency
}

// EmbeddingModelName is the model that embeds documents and queries. It is empty
// if corpora are searched by keyword alone.
func (c Config) EmbeddingModelName() string {
	switch {
	case strings.EqualFold(c.EmbeddingModel, "none"), strings.EqualFold(c.EmbeddingModel, "off"):
		return ""
	case c.ProvidersFile == "":
		return cmp.Or(c.EmbeddingModel, c.Provider.Spec().EmbeddingModel)
	default:
		return c.EmbeddingModel
	}
}

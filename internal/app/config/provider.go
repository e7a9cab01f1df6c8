package config

import (
	"cmp"

	"delibera/internal/engine/council"
)

// A ProviderType names the protocol that a model server speaks.
type ProviderType string

// The provider types.
const (
	Ollama    ProviderType = "ollama"
	OpenAI    ProviderType = "openai"
	Azure     ProviderType = "azure"
	Anthropic ProviderType = "anthropic"
	Simulated ProviderType = "simulated"
)

// ParseProviderType reads a provider type in any letter case. AzureOpenAI, the
// .NET server's name, stands for azure.
func ParseProviderType(s string) (ProviderType, error) {
	if _, err := council.Match(s, "AzureOpenAI"); err == nil {
		return Azure, nil
	}
	return council.Match(s, Ollama, OpenAI, Azure, Anthropic, Simulated)
}

// ModelName is the model to call. It is empty when the provider has no default
// and none is set, which [Config.Validate] refuses.
func (c Config) ModelName() string {
	switch c.Provider {
	case Simulated:
		// Model is passed over: made-up text must never carry a real model's name.
		return "simulated"
	case Ollama:
		return cmp.Or(c.Model, "qwen2.5:14b")
	default:
		return c.Model
	}
}

// Window is how many tokens a prompt and its reply may take together.
func (c Config) Window() int {
	if c.Provider == Ollama {
		return cmp.Or(c.ContextTokens, 16_384)
	}
	return cmp.Or(c.ContextTokens, 128_000)
}

// Concurrency is how many calls the provider gets at once from all workers
// together. Zero is no limit.
func (c Config) Concurrency() int {
	switch {
	case c.ProviderConcurrency != nil:
		return *c.ProviderConcurrency
	case c.Provider == Ollama:
		return 4
	default:
		return 0
	}
}

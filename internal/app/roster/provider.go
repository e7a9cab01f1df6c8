package roster

import (
	"fmt"
	"os"
	"strings"

	"delibera/internal/app/provider"
	"delibera/internal/llm"
)

// A Provider is a named model server.
type Provider struct {
	Name string
	Type provider.Type
	// Concurrency is the most calls that all workers together make at once, or 0
	// for no limit.
	Concurrency int
	// Models are the names of its models, the default first. There is at least one.
	Models []string

	endpoint    llm.Endpoint
	keyVariable string
}

// URL is where the provider is reached, or empty for the vendor's own.
func (p Provider) URL() string { return p.endpoint.URL }

// Endpoint says how to reach the provider. The key's variable is read here and not
// at loading, so that a process that calls no model need not be given the key.
func (p Provider) Endpoint() (llm.Endpoint, error) {
	endpoint := p.endpoint
	if p.keyVariable == "" {
		return endpoint, nil
	}
	endpoint.APIKey = strings.TrimSpace(os.Getenv(p.keyVariable))
	if endpoint.APIKey == "" {
		return llm.Endpoint{}, fmt.Errorf("%s is not set, and the providers file names it as apiKeyEnv", p.keyVariable)
	}
	return endpoint, nil
}

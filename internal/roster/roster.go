// Package roster knows the configured providers, and which model takes which
// seat. It imports no vendor.
package roster

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"delibera/internal/config"
	"delibera/internal/council"
	"delibera/internal/llm"
)

// A Provider is a named model server.
type Provider struct {
	Name   string
	Type   config.ProviderType
	URL    string
	APIKey string
	// Model is the one to use when a request names none.
	Model           string
	ContextTokens   int
	MaxOutputTokens int
}

// A Roster is the providers of one installation.
type Roster struct {
	providers []Provider
}

// New returns the roster that the settings describe: one provider, named for its type.
func New(cfg config.Config) (*Roster, error) {
	return &Roster{providers: []Provider{{
		Name: string(cfg.Provider), Type: cfg.Provider, URL: cfg.ProviderURL, APIKey: cfg.ProviderAPIKey,
		Model: cfg.ModelName(), ContextTokens: cfg.Window(), MaxOutputTokens: cfg.MaxOutputTokens,
	}}}, nil
}

// Providers lists them, the default first.
func (r *Roster) Providers() []Provider { return r.providers }

// Resolve returns the model for a seat. Either part of the choice may be empty.
func (r *Roster) Resolve(_ string, _ council.Role, provider, model string) (llm.Model, error) {
	p := r.providers[0]
	if _, err := council.Match(cmp.Or(provider, p.Name), p.Name); err != nil {
		return llm.Model{}, fmt.Errorf("the provider %w", err)
	}
	if len(model) > council.MaxNameChars || strings.ContainsFunc(model, unicode.IsControl) {
		return llm.Model{}, errors.New("a model's name is one line of at most 200 characters")
	}
	if p.Type == config.Simulated {
		model = "" // made-up text must never carry a real model's name
	}
	return llm.Model{Provider: p.Name, Name: cmp.Or(model, p.Model), ContextTokens: p.ContextTokens, MaxOutputTokens: p.MaxOutputTokens}, nil
}

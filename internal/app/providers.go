package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"delibera/internal/app/config"
	"delibera/internal/app/roster"
	"delibera/internal/llm"
)

const checkTimeout, dialTimeout = 4 * time.Second, 10 * time.Second

// openProviders returns the roster's providers, by name. It reads their keys,
// so a process that calls no model has no need of it.
func openProviders(r *roster.Roster) (map[string]llm.Provider, error) {
	client := providerClient()
	providers := map[string]llm.Provider{}
	for _, p := range r.Providers() {
		provider, err := openProvider(p, client)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", p.Name, err)
		}
		providers[p.Name] = provider
	}
	return providers, nil
}

func providerClient() *http.Client {
	// A round's calls end together and the next round's start together. The
	// default of two idle connections would dial again for nearly all of them.
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 4096
	// A probe of a host that drops packets must end in time for the next.
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	return &http.Client{Transport: transport}
}

func openProvider(p roster.Provider, client *http.Client) (llm.Provider, error) {
	endpoint, err := p.Endpoint()
	if err != nil {
		return nil, err
	}
	endpoint.HTTP = client
	return p.Type.Spec().Open(endpoint)
}

func checkProvider(ctx context.Context, provider llm.Provider, model string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := provider.Check(ctx, model)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s: check the provider's URL", checkTimeout)
	}
	return err
}

// CheckModel reports within seconds whether the default model can be called,
// and if not, what to do.
func CheckModel(ctx context.Context, cfg config.Config) error {
	r, err := roster.New(cfg)
	if err != nil {
		return err
	}
	providers, err := openProviders(r)
	if err != nil {
		return err
	}
	p := r.Providers()[0]
	if err := checkProvider(ctx, providers[p.Name], p.Models[0]); err != nil {
		return fmt.Errorf("cannot use %s/%s: %w", p.Name, p.Models[0], err)
	}
	return nil
}

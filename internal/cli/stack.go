package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/internal/app"
	"delibera/internal/client"
	"delibera/internal/config"
)

// stackFlags override the settings of the embedded server.
type stackFlags struct{ provider, model string }

// with runs fn against an API, a worker and a Redis inside this process.
func (f stackFlags) with(ctx context.Context, out printer, fn func(context.Context, *client.Client) error) error {
	cfg, err := f.settings(out)
	if err != nil {
		return err
	}
	if err := app.CheckModel(ctx, cfg); err != nil {
		return fmt.Errorf("%w\nTo try it with no model, add --provider simulated", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server, err := client.New(listener.Addr().String(), client.Options{})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return app.ServeAPI(ctx, listener, cfg, zap.NewNop()) })
	err = fn(ctx, server)
	stop()
	return cmp.Or(group.Wait(), err)
}

func (f stackFlags) settings(out printer) (config.Config, error) {
	cfg, warnings, err := config.Load()
	out.warn(warnings)
	if err != nil {
		return cfg, err
	}
	if f.provider != "" {
		provider, err := config.ParseProviderType(f.provider)
		if err != nil {
			return cfg, fmt.Errorf("--provider: %w", err)
		}
		if provider != cfg.Provider && cfg.Provider != config.Default().Provider {
			// These belong to the other provider, and its key must not reach this one.
			cfg.ProviderURL, cfg.ProviderAPIKey, cfg.Model = "", "", ""
		}
		cfg.Provider, cfg.ProvidersFile = provider, ""
	}
	cfg.Model = cmp.Or(f.model, cfg.Model)

	cfg.RedisURL, cfg.RequireRedis, cfg.OutputDir, cfg.OpsAddr, cfg.APIKeys = "", false, "", "", ""
	// Someone is waiting: for the exit, which follows the worker's last read,
	// and for word that the model has gone.
	cfg.Block = 100 * time.Millisecond
	cfg.ProviderPatience = min(cfg.ProviderPatience, time.Minute)
	return cfg, cfg.Validate()
}

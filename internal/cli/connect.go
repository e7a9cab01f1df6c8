package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"delibera/internal/app"
	"delibera/internal/app/config"
	"delibera/internal/cli/client"
	"delibera/internal/server/api"
)

func (s *shell) hasServer() bool { return strings.TrimSpace(s.server) != "" }

// needServer is the error of a command or a flag that has nothing to act on without one.
func needServer(what string) error {
	return fmt.Errorf("%s needs a server, since nothing is kept without one: give --server URL or set DELIBERA_SERVER", what)
}

func (s *shell) dial() (*client.Client, error) {
	return client.New(s.server, client.Options{APIKey: s.apiKey, Tenant: s.tenant})
}

// remote is the body of a command that makes sense only with a server.
func (s *shell) remote(act func(ctx context.Context, c *client.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, cancel := s.begin(cmd)
		defer cancel()
		if !s.hasServer() {
			return needServer("`" + cmd.CommandPath() + "`")
		}
		c, err := s.dial()
		if err != nil {
			return err
		}
		return act(ctx, c, args)
	}
}

// A need is what a command asks of an embedded server.
type need struct {
	// model overrides the settings.
	model api.ModelChoice
	// calls says that the model will be called, and so is checked first.
	calls bool
	// workspaces says that the command is of no use without DELIBERA_WORKSPACE_ROOT.
	workspaces bool
	// standInRoot turns sessions on without that, for a command that lists workflows and starts none.
	standInRoot string
}

// noModel is the need of a command that only reads, and so should want no provider's key.
func noModel() need {
	return need{model: api.ModelChoice{Provider: string(config.Simulated)}, standInRoot: os.TempDir()}
}

// connect runs fn against the named server, or else an embedded one.
func (s *shell) connect(ctx context.Context, n need, fn func(context.Context, *client.Client) error) error {
	if s.hasServer() {
		c, err := s.dial()
		if err != nil {
			return err
		}
		return fn(ctx, c)
	}
	cfg, err := s.settings(n)
	if err != nil {
		return err
	}
	if cfg.WorkspaceRoot = cmp.Or(cfg.WorkspaceRoot, n.standInRoot); cfg.WorkspaceRoot == "" && n.workspaces {
		return errors.New("a session needs a server, or else DELIBERA_WORKSPACE_ROOT: the folder that holds TENANT/WORKSPACE")
	}
	if n.calls {
		if err := app.CheckModel(ctx, cfg); err != nil {
			return fmt.Errorf("%w\nTo try it with no model, add --provider simulated", err)
		}
	}
	return s.embed(ctx, cfg, fn)
}

// embed runs an API, a worker and a Redis inside this process for as long as fn runs.
func (s *shell) embed(ctx context.Context, cfg config.Config, fn func(context.Context, *client.Client) error) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The key keeps the machine's other users from this port, and so from the provider's key.
	key := rand.Text()
	cfg.APIKeys, s.embedded = cmp.Or(strings.TrimSpace(s.tenant), cfg.DefaultTenant)+":"+key, true
	c, err := client.New(listener.Addr().String(), client.Options{APIKey: key})
	if err != nil {
		return err
	}
	// The server outlives a signal, so that fn can still cancel its debate.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return app.ServeAPI(serving, listener, cfg, zap.NewNop()) })
	err = fn(ctx, c)
	stop()
	return cmp.Or(group.Wait(), err)
}

func (s *shell) settings(n need) (config.Config, error) {
	cfg, warnings, err := config.Load()
	s.warn(warnings...)
	if err != nil {
		return cfg, err
	}
	if n.model.Provider != "" {
		provider, err := config.ParseProviderType(n.model.Provider)
		if err != nil {
			return cfg, fmt.Errorf("--provider: %w", err)
		}
		if provider != cfg.Provider && cfg.Provider != config.Default().Provider {
			// These belong to the other provider, and its key must not reach this one.
			cfg.ProviderURL, cfg.ProviderAPIKey, cfg.Model = "", "", ""
		}
		cfg.Provider, cfg.ProvidersFile = provider, ""
	}
	cfg.Model = cmp.Or(n.model.Model, cfg.Model)

	cfg.RedisURL, cfg.RequireRedis, cfg.OutputDir, cfg.OpsAddr, cfg.APIKeys = "", false, "", "", ""
	cfg.VectorStore, cfg.VectorStoreURL = config.StoreOff, ""
	// Someone is waiting: for the exit, which follows the worker's last read,
	// and for word that the model has gone.
	cfg.Block = 100 * time.Millisecond
	cfg.ProviderPatience = min(cfg.ProviderPatience, time.Minute)
	return cfg, cfg.Validate()
}

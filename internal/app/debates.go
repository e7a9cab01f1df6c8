package app

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"delibera/internal/engine/debate"
	"delibera/internal/engine/template"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/internal/queue/worker"
	"delibera/internal/server/service"
)

// offerDebates gives the service what it needs to accept debates. A template in
// the operator's folder replaces the built-in one with the same id.
func (n *Node) offerDebates(opts *service.Options) error {
	templates, err := template.Builtin()
	if err != nil {
		return err
	}
	if dir := n.cfg.TemplatesDir; dir != "" {
		own, err := template.Load(os.DirFS(dir))
		if err != nil {
			return fmt.Errorf("DELIBERA_TEMPLATES_DIR (%s): %w", dir, err)
		}
		templates = templates.With(own)
	}
	opts.Templates, opts.Output, opts.Cache = templates, n.output, n.cache
	opts.Defaults = service.Defaults{Strategy: n.cfg.Strategy, Rounds: n.cfg.MaxRounds, Temperature: n.cfg.Temperature}
	return nil
}

func (n *Node) newDebateEngine(models *llm.Client) *debate.Engine {
	engine := &debate.Engine{Models: models, Patience: n.cfg.ProviderPatience}
	// A nil pointer would make an interface that is not nil.
	if n.library != nil {
		engine.Library = n.library
	}
	return engine
}

// handleDebates lets the worker run debates, cache their results and write them to files.
func (w *Worker) handleDebates(opts *worker.Options, models *llm.Client) {
	engine := w.newDebateEngine(models)
	engine.OnDelta = w.deltas.Send
	opts.Finished = w.output.Save
	opts.Handlers[debate.Kind] = w.Telemetry.Runs(func(ctx context.Context, claim run.Claim, journal *run.Journal) (json.RawMessage, error) {
		result, err := engine.Run(ctx, claim, journal)
		if err == nil && w.cache != nil {
			w.cache.Fill(ctx, claim, journal.Entries(), result)
		}
		return result, err
	})
}

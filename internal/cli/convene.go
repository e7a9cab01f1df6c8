package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"delibera/internal/cli/client"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
)

// A summons is the flags that ask and review share.
type summons struct {
	flags       *pflag.FlagSet
	template    string
	model       api.ModelChoice
	rounds      int
	budget      int
	seed        int64
	approval    debate.Approval
	noEarlyStop bool
	knowledge   []string
	corpora     []string
	delivery
}

// A delivery is what becomes of a run that a command starts or watches.
type delivery struct {
	format format
	// detach prints the id and leaves the run to the server.
	detach bool
	// judge makes the verdict the exit code.
	judge bool
}

func (s *shell) summonsFlags(cmd *cobra.Command, template string) *summons {
	m := &summons{flags: cmd.Flags()}
	m.flags.StringVarP(&m.template, "template", "t", template, "the council's `id`; delibera templates lists them")
	m.flags.IntVar(&m.rounds, "rounds", 0, "rounds of debate, 1 to 20 (default: the council's own)")
	m.flags.IntVar(&m.budget, "budget", 0, "the most `tokens` to spend")
	m.flags.Int64Var(&m.seed, "seed", 0, "fixes the shuffles and the models' seeds (default: random)")
	m.flags.BoolVar(&m.noEarlyStop, "no-early-stop", false, "hold every round, even once the council agrees")
	m.flags.StringArrayVar(&m.knowledge, "knowledge", nil, "a text `file` of background, such as a policy; may be repeated")
	m.flags.StringArrayVar(&m.corpora, "corpus", nil, "the `name` of a corpus to draw on; may be repeated")
	choiceFlag(cmd, &m.approval, "approval", "", "when a person must pass the verdict", debate.ApprovalNever, debate.ApprovalAlways, debate.ApprovalOnSplit)
	modelFlags(cmd, &m.model)
	formatFlag(cmd, &m.format, verdictFormats()...)
	completeFlag(cmd, "template", s.completion(templateIDs))
	completeFlag(cmd, "corpus", s.completion(corpusNames))
	return m
}

func modelFlags(cmd *cobra.Command, model *api.ModelChoice) {
	cmd.Flags().StringVar(&model.Provider, "provider", "", "ollama, openai, azure, anthropic, or simulated to try it with no model (default: DELIBERA_PROVIDER)")
	cmd.Flags().StringVar(&model.Model, "model", "", "the model for every seat (default: DELIBERA_MODEL)")
}

func detachFlag(cmd *cobra.Command, detach *bool) {
	cmd.Flags().BoolVarP(detach, "detach", "d", false, "print the id and leave the work to the server")
}

// convene puts a matter to a council, and sees the debate through.
func (s *shell) convene(ctx context.Context, m *summons, matter api.Matter) (err error) {
	switch {
	case m.detach && !s.hasServer():
		return needServer("--detach")
	case len(m.corpora) > 0 && !s.hasServer():
		return needServer("--corpus")
	}
	matter.KnowledgeText, err = s.readKnowledge(ctx, m.knowledge)
	if err != nil {
		return err
	}
	return s.connect(ctx, need{model: m.model, calls: true}, func(ctx context.Context, c *client.Client) error {
		req, err := s.request(ctx, c, m, matter)
		if err != nil {
			return err
		}
		return s.launch(ctx, c, m.delivery, func(ctx context.Context) (api.Debate, error) { return create(ctx, c, req) })
	})
}

func (s *shell) request(ctx context.Context, c *client.Client, m *summons, matter api.Matter) (api.CreateDebate, error) {
	req := api.CreateDebate{TemplateID: m.template, Matter: matter, Options: api.Options{
		MaxRounds: given(m.flags, "rounds", m.rounds), TokenBudget: given(m.flags, "budget", m.budget),
		Seed: given(m.flags, "seed", m.seed), Approval: string(m.approval),
	}}
	if m.noEarlyStop {
		req.Options.EarlyStop = new(false)
	}
	template, err := c.Template(ctx, m.template)
	if err != nil {
		return req, err
	}
	if m.judge && len(template.Outcomes) == 0 {
		return req, fmt.Errorf("the %s council has no outcomes, so it can neither approve nor reject: use `delibera ask`", template.TemplateID)
	}
	for _, name := range m.corpora {
		found, err := findCorpus(ctx, c, name)
		if err != nil {
			return req, err
		}
		req.CorpusIDs = append(req.CorpusIDs, string(found.ID))
	}
	choice := m.model
	if s.embedded {
		choice.Provider = "" // it is in the settings
	}
	if choice != (api.ModelChoice{}) {
		req.Options.Models = map[string]api.ModelChoice{string(council.Chairman): choice}
		for _, role := range template.MemberRoles {
			req.Options.Models[string(role)] = choice
		}
	}
	return req, nil
}

// create allows for a council with no chairman, which only a refusal reveals.
func create(ctx context.Context, c *client.Client, req api.CreateDebate) (api.Debate, error) {
	d, err := c.Create(ctx, req)
	if problem, ok := errors.AsType[*api.Problem](err); ok && len(problem.Errors) == 1 && problem.Errors["options.models."+string(council.Chairman)] != nil {
		delete(req.Options.Models, string(council.Chairman))
		return c.Create(ctx, req)
	}
	return d, err
}

// given is a flag's value, or nil if it was left out.
func given[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

// launch starts a debate that this command owns.
func (s *shell) launch(ctx context.Context, c *client.Client, how delivery, start func(context.Context) (api.Debate, error)) error {
	return s.own(ctx, how, func(ctx context.Context) (job, error) {
		d, err := start(ctx)
		return &debateJob{shell: s, client: c, debate: d}, err
	})
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/api"
	"delibera/internal/client"
	"delibera/internal/run"
)

func askCommand() *cobra.Command {
	var (
		req    api.CreateDebate
		rounds int
		stack  stackFlags
	)
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Put a question to a council and print its verdict",
		Example: `  delibera ask --provider simulated "Should we move to microservices?"
  delibera ask --model qwen2.5:7b --template risk-committee --rounds 2 "May we keep card numbers in our logs?"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.Question = strings.Join(args, " "); strings.TrimSpace(req.Question) == "" {
				return errors.New(`ask needs a question, as in: delibera ask "Should we move to microservices?"`)
			}
			if cmd.Flags().Changed("rounds") {
				req.Options.MaxRounds = &rounds
			}
			out := printer{result: cmd.OutOrStdout(), progress: cmd.ErrOrStderr()}
			return stack.with(cmd.Context(), out, func(ctx context.Context, server *client.Client) error {
				return ask(ctx, server, req, out)
			})
		},
	}
	cmd.Flags().StringVar(&req.TemplateID, "template", "general", "the council to ask")
	cmd.Flags().IntVar(&rounds, "rounds", 0, "rounds of debate, 1 to 20 (default: the council's own)")
	cmd.Flags().StringVar(&stack.provider, "provider", "", "ollama, openai, azure, anthropic, or simulated to try it with no model (default: DELIBERA_PROVIDER)")
	cmd.Flags().StringVar(&stack.model, "model", "", "the model for every seat (default: DELIBERA_MODEL)")
	return cmd
}

func ask(ctx context.Context, server *client.Client, req api.CreateDebate, out printer) error {
	d, err := server.Create(ctx, req)
	if err != nil {
		return err
	}
	out.started(d)
	for event, err := range server.Follow(ctx, d.DebateID, client.Turns) {
		if err == nil {
			err = out.event(event)
		}
		if err != nil {
			return err
		}
	}
	if d, err = server.Get(ctx, d.DebateID); err != nil {
		return err
	}
	switch d.Status {
	case run.Completed:
		out.verdict(d)
		return nil
	case run.Failed:
		return fmt.Errorf("the debate failed: %s", d.ErrorMessage)
	default:
		return fmt.Errorf("the debate is %s", d.Status)
	}
}

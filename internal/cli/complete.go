package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/view"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/text/plain"
)

// A lookup lists what an argument can be.
type lookup func(context.Context, *client.Client) ([]cobra.Completion, error)

// completion completes an argument from the server, or from an embedded one. It drops errors, which a shell cannot
// show.
func (inv *invocation) completion(look lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
		inv.timeout = 3 * time.Second
		ctx, cancel := inv.begin(cmd)
		defer cancel()
		_ = inv.connect(ctx, noModel(), func(ctx context.Context) (err error) {
			found, err = look(ctx, inv.client)
			return err
		})
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// first completes a command's first argument, and leaves the rest to the shell.
func (inv *invocation) first(look lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return inv.completion(look)(cmd, args, typed)
	}
}

// candidate flattens its texts, because the completion protocol has one line for each.
func candidate(name, description string) cobra.Completion {
	return cobra.CompletionWithDesc(plain.Line(name, council.MaxNameChars), plain.Line(description, 60))
}

// runIDs lists the recent runs of a kind that are in one of the statuses. No kind, or no status, matches any.
func runIDs(kind run.Kind, statuses ...run.Status) lookup {
	return func(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
		runs, err := c.Recent(ctx)
		for _, r := range runs {
			if info := r.Info(); (kind == "" || kind == r.Kind()) && (statuses == nil || slices.Contains(statuses, info.Status)) {
				found = append(found, candidate(string(r.ID()), fmt.Sprintf("%s: %s", info.Status, info.Label)))
			}
		}
		return found, err
	}
}

func templateIDs(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
	templates, err := c.Templates(ctx)
	for _, t := range templates {
		found = append(found, candidate(t.TemplateID, t.DisplayName))
	}
	return found, err
}

func corpusNames(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
	corpora, err := c.Corpora(ctx)
	for _, each := range corpora {
		found = append(found, candidate(each.Name, view.Count(each.DocumentCount, "document")))
	}
	return found, err
}

func workflowIDs(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
	graphs, err := c.Workflows(ctx)
	for _, g := range graphs {
		found = append(found, candidate(g.ID, g.Description))
	}
	return found, err
}

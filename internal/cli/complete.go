package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/internal/text/plain"
)

// A lookup lists what an argument can be.
type lookup func(context.Context, *client.Client) ([]cobra.Completion, error)

// completion asks the server, or an embedded one. A shell has no place for an error.
func (s *shell) completion(look lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
		s.timeout = 3 * time.Second
		ctx, cancel := s.begin(cmd)
		defer cancel()
		_ = s.connect(ctx, noModel(), func(ctx context.Context, c *client.Client) (err error) {
			found, err = look(ctx, c)
			return err
		})
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// first completes a command's first argument, and leaves the rest to the shell.
func (s *shell) first(look lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return s.completion(look)(cmd, args, typed)
	}
}

// candidate is one line of the completion protocol, whatever its text.
func candidate(name, description string) cobra.Completion {
	return cobra.CompletionWithDesc(plain.Line(name, council.MaxNameChars), plain.Line(description, 60))
}

// An idLookup lists the runs whose status is wanted.
type idLookup func(wanted func(run.Status) bool) lookup

func debateIDs(wanted func(run.Status) bool) lookup {
	return func(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
		debates, _, err := c.List(ctx, api.Filter{}, api.Page{Size: api.MaxPageSize})
		for _, d := range debates {
			if wanted(d.Status) {
				found = append(found, candidate(string(d.DebateID), fmt.Sprintf("%s: %s", d.Status, d.Label)))
			}
		}
		return found, err
	}
}

func sessionIDs(wanted func(run.Status) bool) lookup {
	return func(ctx context.Context, c *client.Client) (found []cobra.Completion, err error) {
		sessions, _, err := c.Sessions(ctx, api.SessionFilter{}, api.Page{Size: api.MaxPageSize})
		for _, s := range sessions {
			if wanted(s.Status) {
				found = append(found, candidate(string(s.SessionID), fmt.Sprintf("%s: %s", s.Status, s.Label)))
			}
		}
		return found, err
	}
}

func runIDs(wanted func(run.Status) bool) lookup {
	return func(ctx context.Context, c *client.Client) ([]cobra.Completion, error) {
		debates, err := debateIDs(wanted)(ctx, c)
		sessions, _ := sessionIDs(wanted)(ctx, c) // they may be turned off
		return append(debates, sessions...), err
	}
}

func anyStatus(run.Status) bool    { return true }
func unfinished(s run.Status) bool { return !s.Finished() }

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
		found = append(found, candidate(each.Name, count(each.DocumentCount, "document")))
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

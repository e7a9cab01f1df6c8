package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"delibera/internal/api"
	"delibera/internal/client"
	"delibera/internal/council"
	"delibera/internal/plain"
	"delibera/internal/run"
)

// A format is how a result is printed.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatMarkdown format = "markdown"
	formatSARIF    format = "sarif"
)

// formatFlag adds --format, whose default is the first that is valid.
func formatFlag(cmd *cobra.Command, value *format, valid ...format) {
	*value = valid[0]
	choiceFlag(cmd, value, "format", "f", "print", valid...)
}

func verdictFormats() []format { return []format{formatText, formatJSON, formatMarkdown, formatSARIF} }

// choiceFlag adds a flag that takes one of a few names, in any letter case.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, shorthand, usage string, valid ...T) {
	cmd.Flags().VarP(choice[T]{value, valid}, name, shorthand, fmt.Sprintf("%s: %s", usage, council.Join(valid)))
	names := make([]string, len(valid))
	for i, v := range valid {
		names[i] = string(v)
	}
	completeFlag(cmd, name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

type choice[T ~string] struct {
	value *T
	valid []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "name" }

func (c choice[T]) Set(text string) (err error) {
	*c.value, err = council.Match(text, c.valid...)
	return err
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that does not exist
}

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

func runIDs(wanted func(run.Status) bool) lookup { return debateIDs(wanted) }

package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/corpus"
	"delibera/internal/server/api"
)

func (inv *invocation) corpusCommand() *cobra.Command {
	cmd := parent("corpus", "Keep documents for councils to draw on",
		inv.corpusCreateCommand(), inv.corpusAddCommand(), inv.corpusSearchCommand(), inv.corpusListCommand(), inv.corpusDeleteCommand())
	cmd.Aliases = []string{"corpora"}
	cmd.Example = `  delibera corpus create policies
  delibera corpus add policies ./docs
  delibera ask --corpus policies "May we log card numbers?"`
	return cmd
}

// findCorpus takes a name or an id, in any letter case.
func (inv *invocation) findCorpus(ctx context.Context, name string) (corpus.Corpus, error) {
	all, err := inv.client.Corpora(ctx)
	if err != nil {
		return corpus.Corpus{}, err
	}
	name = strings.TrimSpace(name)
	i := slices.IndexFunc(all, func(c corpus.Corpus) bool { return strings.EqualFold(string(c.ID), name) })
	if i < 0 {
		i = slices.IndexFunc(all, func(c corpus.Corpus) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return corpus.Corpus{}, fmt.Errorf("there is no corpus %.200q: `delibera corpus list` shows them, and `delibera corpus create` makes one", name)
	}
	return all[i], nil
}

// onCorpus is the body of a command whose first argument names a corpus.
func (inv *invocation) onCorpus(act func(context.Context, corpus.Corpus, []string) error) func(*cobra.Command, []string) error {
	return inv.remote(func(ctx context.Context, args []string) error {
		found, err := inv.findCorpus(ctx, args[0])
		if err != nil {
			return err
		}
		return act(ctx, found, args[1:])
	})
}

func (inv *invocation) corpusCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Make an empty corpus, and print its id", Args: takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions}
	description := cmd.Flags().String("description", "", "what it holds")
	cmd.RunE = inv.remote(func(ctx context.Context, args []string) error {
		made, err := inv.client.CreateCorpus(ctx, api.CreateCorpus{Name: args[0], Description: *description})
		if err != nil {
			return err
		}
		inv.warn(made.Warnings...)
		inv.out.Printf("%s", made.ID)
		return nil
	})
	return cmd
}

func (inv *invocation) corpusListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [CORPUS]", Aliases: []string{"ls"}, Short: "List the corpora, or the documents of one",
		Args: takes(0, 1), ValidArgsFunction: inv.first(corpusNames),
	}
	f := formatFlag(cmd, formatText, formatJSON)
	cmd.RunE = inv.remote(func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			return inv.listDocuments(ctx, args[0], *f)
		}
		corpora, err := inv.client.Corpora(ctx)
		if err != nil {
			return err
		}
		tabulate(inv, *f, corpora, "corpora", []string{"ID", "NAME", "DOCUMENTS", "DESCRIPTION"}, func(c corpus.Corpus) screen.Line {
			return screen.Line{screen.Dim.Of(string(c.ID)), screen.Bold.Of(c.Name), screen.Plain.Of(strconv.Itoa(c.DocumentCount)), screen.Plain.Of(c.Description)}
		})
		return nil
	})
	return cmd
}

func (inv *invocation) listDocuments(ctx context.Context, name string, f format) error {
	found, err := inv.findCorpus(ctx, name)
	if err != nil {
		return err
	}
	documents, err := inv.client.Documents(ctx, found.ID)
	if err != nil {
		return err
	}
	tabulate(inv, f, documents, "documents", []string{"ID", "SOURCE", "CHUNKS", "TITLE"}, func(d corpus.Document) screen.Line {
		return screen.Line{screen.Dim.Of(string(d.ID)), screen.Plain.Of(d.Source), screen.Plain.Of(strconv.Itoa(d.Chunks)), screen.Plain.Of(d.Title)}
	})
	return nil
}

func (inv *invocation) corpusSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "search CORPUS QUERY", Short: "Print the passages that best match a query",
		Args: takes(2, many), ValidArgsFunction: inv.first(corpusNames),
	}
	f := formatFlag(cmd, formatText, formatJSON)
	limit := cmd.Flags().IntP("limit", "n", corpus.DefaultTopK, "the most passages to print")
	cmd.RunE = inv.onCorpus(func(ctx context.Context, found corpus.Corpus, words []string) error {
		hits, err := inv.client.Search(ctx, found.ID, api.Search{Query: strings.Join(words, " "), TopK: limit})
		switch {
		case err != nil:
			return err
		case *f == formatJSON:
			inv.out.JSON(hits, "  ")
		case len(hits) == 0:
			inv.log.Printf("No passage matches.")
		default:
			printHits(inv.out, hits)
		}
		return nil
	})
	return cmd
}

func printHits(out *screen.Screen, hits []corpus.Hit) {
	for i, hit := range hits {
		if i > 0 {
			out.Print()
		}
		place := fmt.Sprintf("line %d", hit.Line)
		if hit.Page > 0 {
			place = fmt.Sprintf("page %d", hit.Page)
		}
		out.Print(screen.Bold.Of(hit.Title).Flat(), screen.Dim.Sprintf("  %s · %s · %.3f", place, hit.MatchedBy, hit.Score))
		out.Block("  ", screen.Plain.Of(hit.Text))
	}
}

func (inv *invocation) corpusDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete CORPUS [DOCUMENT]", Aliases: []string{"rm"}, Short: "Delete a corpus, or one document by its source or id",
		Args: takes(1, 2), ValidArgsFunction: inv.first(corpusNames),
	}
	force := cmd.Flags().Bool("force", false, "delete a corpus that still has documents")
	cmd.RunE = inv.onCorpus(func(ctx context.Context, found corpus.Corpus, args []string) error {
		if len(args) == 1 {
			return inv.deleteDocument(ctx, found, args[0])
		}
		if found.DocumentCount > 0 && !*force {
			return fmt.Errorf("%s has %s: add --force to delete it all", found.Name, view.Count(found.DocumentCount, "document"))
		}
		if err := inv.client.DeleteCorpus(ctx, found.ID); err != nil {
			return err
		}
		inv.out.Printf("Deleted %s", found.Name)
		return nil
	})
	return cmd
}

func (inv *invocation) deleteDocument(ctx context.Context, from corpus.Corpus, name string) error {
	documents, err := inv.client.Documents(ctx, from.ID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(documents, func(d corpus.Document) bool {
		return name != "" && d.Source == name || strings.EqualFold(string(d.ID), name)
	})
	if i < 0 {
		return fmt.Errorf("%s has no document %.200q: `delibera corpus list CORPUS` shows them", from.Name, name)
	}
	if err := inv.client.DeleteDocument(ctx, from.ID, documents[i].ID); err != nil {
		return err
	}
	inv.out.Printf("Deleted %s from %s", documents[i].Title, from.Name)
	return nil
}

package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A listing is the flags that lists of runs share.
type listing struct {
	status run.Status
	limit  int
	format format
}

func listingFlags(cmd *cobra.Command) *listing {
	l := new(listing)
	choiceFlag(cmd, &l.status, "status", "s", "list only", run.Statuses()...)
	cmd.Flags().IntVarP(&l.limit, "limit", "n", api.DefaultPageSize, "the most to list")
	formatFlag(cmd, &l.format, formatText, formatJSON)
	return l
}

func (s *shell) listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Aliases: []string{"ls"}, Short: "List debates, newest first", Args: takes(0, 0)}
	l := listingFlags(cmd)
	template := cmd.Flags().StringP("template", "t", "", "list only the debates of the council with this `id`")
	completeFlag(cmd, "template", s.completion(templateIDs))
	cmd.RunE = s.remote(func(ctx context.Context, c *client.Client, _ []string) error {
		debates, total, err := gather(l.limit, func(d api.Debate) run.ID { return d.DebateID }, func(page api.Page) ([]api.Debate, int, error) {
			return c.List(ctx, api.Filter{TemplateID: *template, Status: string(l.status)}, page)
		})
		if err != nil {
			return err
		}
		tabulate(s, l.format, debates, "debates", []string{"ID", "STATUS", "VERDICT", "COUNCIL", "AGE", "QUESTION"}, func(d api.Debate) screen.Line {
			return screen.Line{
				screen.Plain.Of(string(d.DebateID)), statusSpan(d.Status), outcomeSpan(d),
				screen.Plain.Of(d.TemplateID), screen.Dim.Of(age(d.CreatedAt)), screen.Plain.Of(d.Label),
			}
		})
		s.noteMore(len(debates), total)
		return nil
	})
	return cmd
}

// gather reads pages up to a limit. A run made meanwhile pushes one onto the next page too.
func gather[T any](limit int, id func(T) run.ID, read func(api.Page) ([]T, int, error)) (all []T, total int, err error) {
	if limit < 1 {
		return nil, 0, errors.New("--limit is at least 1")
	}
	seen := map[run.ID]bool{}
	for page := (api.Page{Number: 1, Size: min(limit, api.MaxPageSize)}); ; page.Number++ {
		var items []T
		if items, total, err = read(page); err != nil {
			return nil, 0, err
		}
		for _, item := range items {
			if !seen[id(item)] && len(all) < limit {
				seen[id(item)], all = true, append(all, item)
			}
		}
		if len(all) == limit || page.Number*page.Size >= total {
			return all, total, nil
		}
	}
}

func (s *shell) noteMore(shown, total int) {
	if shown < total {
		s.log.Print(screen.Dim.Sprintf("%d of %d; --limit lists more.", shown, total))
	}
}

// tabulate prints a list as a table or as JSON.
func tabulate[T any](s *shell, f format, items []T, plural string, header []string, row func(T) screen.Line) {
	switch {
	case f == formatJSON:
		s.out.JSON(append([]T{}, items...), "  ")
	case len(items) == 0:
		s.log.Printf("No %s.", plural)
	default:
		rows := make([]screen.Line, len(items))
		for i, item := range items {
			rows[i] = row(item)
		}
		s.out.Table(header, rows)
	}
}

// outcomeSpan is a verdict in a word, with whatever makes it less than it seems.
func outcomeSpan(d api.Debate) screen.Span {
	v := d.Verdict
	if v == nil {
		return screen.Dim.Of("-")
	}
	outcome := v.Recommendation
	if v.Disposition == "" {
		outcome = "answered"
	}
	switch {
	case v.Simulated:
		return screen.Warn.Of(outcome + " (simulated)")
	case v.Degraded:
		return screen.Warn.Of(outcome + " (degraded)")
	default:
		return styleOf(v.Disposition).Of(outcome)
	}
}

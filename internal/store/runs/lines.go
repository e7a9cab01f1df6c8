package runs

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"delibera/internal/queue/run"
)

// never is the score in a line of a run that waits for as long as it takes. Such runs sort by
// their ids, and so by age.
const never = "9000000000000000"

// SetAside takes a run from its worker and puts it in the line for its need.
func (c *Consumer) SetAside(ctx context.Context, lease run.Lease, wait *run.Wait) error {
	until := never
	if !wait.Until.IsZero() {
		until = strconv.FormatInt(wait.Until.UnixMilli()+1, 10)
	}
	_, err := c.store.evalWithTimeout(ctx, c.store.scripts.aside, string(lease.Run), lease.Token, string(wait.For), wait.Cause, wait.Error(), until)
	return err
}

// Lines lists what runs are waiting for.
func (s *Store) Lines(ctx context.Context) ([]run.Line, error) {
	r, err := s.evalWithTimeout(ctx, s.scripts.lines)
	if err != nil {
		return nil, err
	}
	rows := r.table(0)
	var lines []run.Line
	for i := range rows {
		row := rows.table(i)
		lines = append(lines, run.Line{Need: run.Need(row.text(0)), Cause: row.text(1), Runs: int(row.number(2)), Overdue: row.number(3) > 0})
	}
	slices.SortFunc(lines, func(a, b run.Line) int { return strings.Compare(string(a.Need), string(b.Need)) })
	return lines, nil
}

// Lines is [Store.Lines].
func (c *Consumer) Lines(ctx context.Context) ([]run.Line, error) { return c.store.Lines(ctx) }

// Recall takes at most count jobs from a line: those that a worker of this readiness should run.
func (c *Consumer) Recall(ctx context.Context, need run.Need, readiness run.Readiness, count int) ([]run.Job, error) {
	upTo, draw := strconv.FormatInt(run.Now().UnixMilli(), 10), ""
	if readiness == run.Ready {
		upTo = never
	}
	if readiness == run.Probing {
		draw = strconv.FormatFloat(rand.Float64(), 'f', -1, 64)
	}
	r, err := c.store.evalWithTimeout(ctx, c.store.scripts.recall, string(need), c.name, strconv.Itoa(count), upTo, draw)
	if err != nil {
		return nil, err
	}
	members := r.table(0)
	jobs := make([]run.Job, len(members))
	for i := range members {
		id, entry, _ := strings.Cut(members.text(i), " ")
		jobs[i] = run.Job{EntryID: entry, Run: run.ID(id)}
	}
	return jobs, nil
}

package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/engine/evidence"
	"delibera/internal/queue/run"
)

const reviewArtifact = "review"

// A Review passes a task or sends it back.
type Review struct {
	Approved bool     `json:"approved"`
	Summary  string   `json:"summary"`
	Issues   []string `json:"issues,omitempty"`
	// Outcome and Simulated are those of a council's verdict.
	Outcome   string `json:"outcome,omitempty"`
	Simulated bool   `json:"simulated,omitzero"`
}

func (r Review) feedback() string {
	return strings.Join(append([]string{r.Summary}, r.Issues...), "\n- ")
}

// diff is all that a task has changed, over all of its visits.
func (s *session) diff(task Task) (string, error) {
	const absent = "/dev/null"
	var diff strings.Builder
	for _, path := range task.Written {
		from, to := absent, "b/"+path
		var before string
		if original := s.state.originals[taskFile{task.ID, path}]; original != nil {
			from, before = "a/"+path, *original
		}
		after, err := s.folder.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			to = absent
		} else if err != nil {
			return "", err
		}
		hunks := udiff.Unified(from, to, before, after)
		if hunks == "" && from == absent && to != absent {
			hunks = fmt.Sprintf("--- %s\n+++ %s\n", from, to) // a new file that is empty
		}
		diff.WriteString(hunks)
	}
	return diff.String(), nil
}

// reviewByCouncil has a council review a task, as steps of this run. A verdict that is
// neither a sound approval nor a rejection goes to a person.
func (s *session) reviewByCouncil(ctx context.Context, at run.Step, spec debate.Spec, task Task, diff string) (Exit, error) {
	// A review that has ended stands, though the council's rules may have changed since.
	if e, ended := s.journal.Lookup(at + "/exit"); ended {
		return run.Decode[Exit](e)
	}
	spec.Question = "Does this change carry out its task, and is it safe to keep?"
	brief := task.Title + "\n" + task.Description
	if len(task.Unwritten) > 0 {
		brief += "\n\nThese writes of its were denied or failed: " + strings.Join(task.Unwritten, ", ")
	}
	spec.Input = []evidence.Document{
		{Name: "task", Text: brief + "\n\nIt is part of this request:\n" + s.spec.Request},
		{Name: "diff", Text: cmp.Or(diff, "No file was changed.")},
	}
	spec.Seed = run.Random(s.spec.Seed, at).Int64()

	journal := s.journal.Within(at + "/debate/")
	spec.TokenBudget = s.remaining(at)
	if err := spec.CheckFit(); err != nil {
		return Exit{}, err
	}
	if need := spec.MinBudget(); need > spec.TokenBudget {
		return Exit{}, fmt.Errorf("%w: a council may take %d tokens, and %d are left", errBudget, need, max(0, spec.TokenBudget))
	}
	result, err := s.Councils.RunSpec(ctx, s.claim.Header, spec, journal)
	if err != nil {
		return Exit{}, fmt.Errorf("the council on task %s: %w", task.ID, err)
	}
	review, err := s.reviewOf(ctx, at, task, result.Verdict)
	return Exit{Status: Completed, Review: &review}, err
}

func (s *session) reviewOf(ctx context.Context, at run.Step, task Task, verdict council.Verdict) (Review, error) {
	review := Review{
		Approved: verdict.Disposition == council.Approving, Summary: verdict.Text(),
		Outcome: verdict.Recommendation, Simulated: verdict.Simulated,
	}
	for _, f := range verdict.Findings {
		place := "(unverified)"
		if f.Verified {
			place = "at " + f.Location.String()
		}
		if !f.Ended() {
			review.Issues = append(review.Issues, strings.TrimSpace(fmt.Sprintf("%s %s: %s %s", f.Severity, place, f.Description, f.Suggestion)))
		}
	}
	if verdict.Disposition == council.Rejecting || review.Approved && !verdict.Degraded {
		return review, nil
	}
	detail, err := run.Encode(verdict)
	if err != nil {
		return review, err
	}
	decision, err := s.journal.Pass(ctx, at+"/gate", run.Gate{
		Reason: "the council held its verdict, or was degraded", Subject: fmt.Sprintf("Accept task %s.\n%s", task.ID, verdict.Text()), Detail: detail,
	})
	review.Approved = decision.Answer != run.Reject
	if decision.Note != "" {
		review.Issues = append(review.Issues, "A person said: "+decision.Note)
	}
	return review, err
}

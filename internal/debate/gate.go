package debate

import (
	"context"
	"fmt"
	"strings"

	"delibera/internal/council"
	"delibera/internal/run"
)

const gateStep run.Step = "gate"

// maxNoteTokens is what a budget sets aside for a steering note: the 8 KiB that
// the API takes, and the words around it.
const maxNoteTokens = 2800

// An Approval says when a person must pass a debate before its verdict.
type Approval string

// The times to ask.
const (
	ApprovalNever  Approval = "Never"
	ApprovalAlways Approval = "Always"
	// ApprovalOnSplit asks about a holding outcome or a degraded council.
	ApprovalOnSplit Approval = "OnSplit"
)

func (s Spec) gated() bool { return s.Approval == ApprovalAlways || s.Approval == ApprovalOnSplit }

func (s *sitting) passGate(ctx context.Context) error {
	if !s.spec.gated() {
		return nil
	}
	if s.record.Decision.Answer == "" {
		if err := s.park(ctx); err != nil {
			return err
		}
	}
	if s.record.rejected() && s.spec.open() {
		return run.ErrWithdrawn // there is no holding outcome to fall to
	}
	return nil
}

// park asks for a decision, if one is needed.
func (s *sitting) park(ctx context.Context) error {
	proposed := s.conclude(s.record).Verdict
	var reasons []string
	if proposed.Disposition == council.Holding {
		reasons = append(reasons, "the outcome is a holding one")
	}
	if proposed.Degraded {
		reasons = append(reasons, "the council was degraded")
	}
	if len(reasons) == 0 && s.spec.Approval == ApprovalOnSplit {
		return nil
	}
	if len(reasons) == 0 {
		reasons = []string{"approval is always required"}
	}
	detail, err := run.Encode(proposed)
	if err != nil {
		return err
	}
	_, err = s.journal.Pass(ctx, gateStep, run.Gate{Reason: strings.Join(reasons, ", and "), Subject: s.subject(proposed), Detail: detail})
	return err
}

// subject tells the person at the gate what their approval would bring about.
func (s *sitting) subject(proposed council.Verdict) string {
	lines := append(proposed.Caveats(), proposed.Recommendation)
	approved := *s.record
	approved.Decision.Answer = run.Approve
	if waived := s.conclude(&approved).Verdict.Recommendation; waived != proposed.Recommendation {
		lines = append(lines, fmt.Sprintf("Approving waives the Blocker, and the outcome becomes %s.", waived))
	}
	return strings.Join(lines, "\n")
}

func (t *Transcript) rejected() bool { return t.Decision.Answer == run.Reject }

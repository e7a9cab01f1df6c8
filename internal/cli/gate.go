package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/engine/council"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func (s *shell) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "approve ID",
		Short:             "Answer an approval gate: approve, reject or steer",
		Example:           `  delibera approve ID --steer "Ship it behind a flag."`,
		Args:              takes(1, 1),
		ValidArgsFunction: s.first(runIDs(func(status run.Status) bool { return status == run.AwaitingApproval })),
	}
	reject := cmd.Flags().Bool("reject", false, "reject what the gate proposes")
	note := cmd.Flags().String("steer", "", "approve, and give this `note`")
	request := cmd.Flags().String("request", "", "answer only the gate with this request `id` (default: the open one)")
	cmd.MarkFlagsMutuallyExclusive("reject", "steer")
	cmd.RunE = s.remote(func(ctx context.Context, c *client.Client, args []string) error {
		j, err := s.find(ctx, c, args[0])
		if err != nil {
			return err
		}
		at, answer := j.standing(), run.Approve
		switch {
		case *reject:
			answer = run.Reject
		case cmd.Flags().Changed("steer"):
			answer = run.Steer
		}
		if at.gate != nil {
			*request = cmp.Or(*request, at.gate.RequestID)
		}
		if *request == "" {
			return fmt.Errorf("the %s is %s, and waits at no gate", at.noun, at.status)
		}
		if err := j.decide(ctx, api.Decision{Decision: string(answer), SteeringNote: *note, RequestID: *request}); err != nil {
			return err
		}
		s.out.Printf("%s is recorded. To see what follows: delibera watch %s", answer, at.id)
		return nil
	})
	return cmd
}

// checkGate asks the server, because a stream replays gates that have long been answered.
func (a *attendance) checkGate(ctx context.Context) (err error) {
	if a.job, err = a.job.refresh(ctx); err != nil {
		return err
	}
	at := a.job.standing()
	if at.gate == nil || at.gate.RequestID == a.announced {
		return nil
	}
	a.announced = at.gate.RequestID
	interactive := a.atKeyboard() && a.log.Live()
	if a.owner && !interactive {
		return errAtGate
	}
	printGate(a.log, *at.gate)
	if !a.owner {
		a.log.Printf("\nTo answer it: delibera approve %s [--reject | --steer NOTE]\n", at.id)
		return nil
	}
	a.log.Print()
	a.ask()
	return nil
}

func (a *attendance) ask() {
	a.asking = true
	a.log.Prompt(screen.Bold.Of("approve, reject, steer NOTE, or later? "))
	if a.typed != nil {
		return
	}
	typed := make(chan string)
	a.typed = typed
	// A read of the terminal cannot be interrupted, so this ends with the process.
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(a.Stdin); lines.Scan(); {
			typed <- lines.Text()
		}
	}()
}

// answer acts on a typed line. One that comes between two gates is dropped, so that
// a repeated answer does not pass the next.
func (a *attendance) answer(ctx context.Context, line string, open bool) error {
	if !open {
		a.typed = nil
	}
	if !a.asking {
		return nil
	}
	word, note, _ := strings.Cut(strings.TrimSpace(line), " ")
	decision := api.Decision{RequestID: a.announced, SteeringNote: strings.TrimSpace(note)}
	switch word = strings.ToLower(word); {
	case !open, word == "l", word == "later":
		a.log.Print()
		return errAtGate
	case note == "" && (word == "a" || word == "approve"):
		decision.Decision = string(run.Approve)
	case word == "r", word == "reject":
		decision.Decision = string(run.Reject)
	case note != "" && (word == "s" || word == "steer"):
		decision.Decision = string(run.Steer)
	default:
		a.ask()
		return nil
	}
	a.asking = false
	err := a.job.decide(ctx, decision)
	if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Status < http.StatusInternalServerError {
		a.warn(problem.Detail)
		a.announced = ""
		return a.checkGate(ctx)
	}
	return err
}

func printGate(out *screen.Screen, gate api.PendingApproval) {
	out.Print(screen.Warn.Of("Awaiting approval: "), screen.Plain.Of(gate.Reason).Flat())
	out.Block("  ", screen.Plain.Of(gate.Subject))
	// A session's gate may propose something else than a verdict, which then has no findings.
	var proposed council.Verdict
	if json.Unmarshal(gate.Proposed, &proposed) == nil {
		printEvidence(out, proposed)
	}
}

func printDecision(out *screen.Screen, d run.Decision) {
	out.Print(screen.Bold.Of("At the gate: "), screen.Plain.Sprintf("%s %s", d.Answer, d.Note).Flat())
}

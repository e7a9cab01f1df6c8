package cli

import (
	"bufio"
	"context"
	"errors"
	"net/http"
	"strings"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// checkGate shows the gate that is open now, if any. It asks the server, because a stream also replays gates that have
// already been answered.
func (f *follower) checkGate(ctx context.Context) (err error) {
	f.run, err = f.client.Refresh(ctx, f.run)
	if err != nil {
		return err
	}
	gate := f.run.Info().PendingApproval
	if gate == nil || gate.RequestID == f.announced {
		return nil
	}
	f.announced = gate.RequestID
	interactive := f.in.IsTerminal() && f.log.Live()
	if f.owner && !interactive {
		return errAtGate
	}
	view.PrintGate(f.log, *gate)
	if !f.owner {
		f.log.Printf("\nTo answer it: delibera approve %s [--reject | --steer NOTE]\n", f.run.ID())
		return nil
	}
	f.log.Print()
	f.ask()
	return nil
}

func (f *follower) ask() {
	f.asking = true
	f.log.Prompt(screen.Bold.Of("approve, reject, steer NOTE, or later? "))
	if f.typed != nil {
		return
	}
	typed := make(chan string)
	f.typed = typed
	// A read of the terminal cannot be interrupted, so this goroutine ends only with the process.
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(f.Stdin); lines.Scan(); {
			typed <- lines.Text()
		}
	}()
}

// answer acts on a typed line. One that comes between two gates is dropped, so that
// a repeated answer does not pass the next.
func (f *follower) answer(ctx context.Context, line string, open bool) error {
	if !open {
		f.typed = nil
	}
	if !f.asking {
		return nil
	}
	word, note, _ := strings.Cut(strings.TrimSpace(line), " ")
	decision := api.Decision{RequestID: f.announced, SteeringNote: strings.TrimSpace(note)}
	switch word = strings.ToLower(word); {
	case !open, word == "l", word == "later":
		f.log.Print()
		return errAtGate
	case note == "" && (word == "a" || word == "approve"):
		decision.Decision = string(run.Approve)
	case word == "r", word == "reject":
		decision.Decision = string(run.Reject)
	case note != "" && (word == "s" || word == "steer"):
		decision.Decision = string(run.Steer)
	default:
		f.ask()
		return nil
	}
	f.asking = false
	err := f.client.Approve(ctx, f.run, decision)
	if problem, refused := errors.AsType[*api.Problem](err); refused && problem.Status < http.StatusInternalServerError {
		f.warn(problem.Detail)
		f.announced = ""
		return f.checkGate(ctx)
	}
	return err
}

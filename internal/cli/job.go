package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A job is a run of either kind, as the commands that take an id see it.
type job interface {
	// standing is the run as it was last fetched.
	standing() standing
	// refresh returns the run as it is now.
	refresh(context.Context) (job, error)
	// follow starts a view of the run's progress, and returns the events for it.
	follow(context.Context) (view, iter.Seq2[api.Event, error])
	cancel(context.Context) error
	decide(context.Context, api.Decision) error
	log(context.Context) (api.Log, error)
	// replay returns the digest of the result that a log comes to, and that result in a line.
	replay(api.Log) (digest, summary string, err error)
	// offers says why the run cannot be reported in a format, if so.
	offers(format) error
	// report prints the run's result, or as much as there is.
	report(context.Context, format) error
	// judgement is the exit code of a completed run.
	judgement() exit
}

// A standing is what runs of both kinds have in common.
type standing struct {
	noun      string
	id        run.ID
	title     string
	label     string
	status    run.Status
	createdAt time.Time
	endedAt   time.Time
	waitingOn string
	failure   string
	digest    string
	gate      *api.PendingApproval
	tokens    *api.TokenStats
	warnings  []string
}

func parseID(text string) (run.ID, error) {
	id, err := run.ParseID(strings.TrimSpace(text))
	if err != nil {
		return "", fmt.Errorf("%.60q is not an id: `delibera list` shows them", text)
	}
	return id, nil
}

// find returns the run that an argument names.
func (s *shell) find(ctx context.Context, c *client.Client, arg string) (job, error) {
	id, err := parseID(arg)
	if err != nil {
		return nil, err
	}
	d, err := c.Get(ctx, id)
	if client.Status(err) != http.StatusNotFound {
		return &debateJob{s, c, d}, err
	}
	session, err := c.Session(ctx, id)
	if client.Status(err) == http.StatusNotFound {
		return nil, fmt.Errorf("there is no debate or session %s for this tenant at %s; it may have expired", id, c.Server())
	}
	return &sessionJob{s, c, session}, err
}

// own starts a run and sees it through. If ctx ends first, it cancels the run.
func (s *shell) own(ctx context.Context, how delivery, start func(context.Context) (job, error)) error {
	// A create that was cut off could leave a run whose id nobody knows.
	lingering, stop := linger(ctx)
	defer stop()
	j, err := start(lingering)
	if err != nil {
		return err
	}
	at := j.standing()
	if how.detach && ctx.Err() == nil {
		s.warn(at.warnings...)
		if how.format == formatJSON {
			return j.report(ctx, formatJSON)
		}
		s.out.Printf("%s", at.id)
		return nil
	}
	latest, err := s.attend(ctx, j, true)
	switch {
	case err == nil:
		return s.conclude(lingering, j, latest, how)
	case s.embedded && ctx.Err() == nil:
		return err
	case ctx.Err() == nil:
		return fmt.Errorf("%w\nThe %s may go on: delibera watch %s", err, at.noun, at.id)
	}
	if err := j.cancel(lingering); err != nil {
		return fmt.Errorf("%w, and %s %s was not cancelled: %w", context.Cause(ctx), at.noun, at.id, err)
	}
	return fmt.Errorf("%w: the %s is cancelled%s", context.Cause(ctx), at.noun, s.retryHint(j))
}

// linger returns a context that ends a little after ctx does.
func linger(ctx context.Context) (context.Context, func()) {
	const grace = 8 * time.Second // within the ten that Docker allows after SIGTERM
	lingering, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(errors.New("the server did not answer in time")) })
	})
	return lingering, func() { unhook(); cancel(nil) }
}

func (s *shell) retryHint(j job) string {
	if _, isDebate := j.(*debateJob); !isDebate || s.embedded {
		return ""
	}
	return "\nTo go on from the answers already paid for: delibera retry " + string(j.standing().id)
}

// conclude reports on a run that has ended or waits at a gate, and gives the exit code.
func (s *shell) conclude(ctx context.Context, first, last job, how delivery) error {
	at := last.standing()
	for _, warning := range at.warnings {
		if !slices.Contains(first.standing().warnings, warning) {
			s.warn(warning)
		}
	}
	if err := last.report(ctx, how.format); err != nil {
		return err
	}
	if s.log.Live() && s.out.Live() && (at.status == run.Completed || at.gate != nil) {
		s.log.Print()
	}
	s.log.Print(screen.Dim.Of(spent(at)))
	switch {
	case at.status == run.Failed:
		return fmt.Errorf("the %s failed: %s%s", at.noun, at.failure, s.retryHint(last))
	case at.status == run.Cancelled:
		return fmt.Errorf("the %s was cancelled", at.noun)
	case at.status != run.Completed && s.embedded:
		s.log.Printf("Nobody answered the gate, and with no server the %s ends here.", at.noun)
		return exitUndecided
	case at.status != run.Completed:
		s.log.Printf("To answer the gate: delibera approve %s [--reject | --steer NOTE]", at.id)
		return exitUndecided
	case how.judge:
		return last.judgement()
	default:
		return nil
	}
}

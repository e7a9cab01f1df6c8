package cli

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const (
	frameInterval = 100 * time.Millisecond
	// pollInterval is for what no event tells: that a run is queued, or its calls held up.
	pollInterval = 3 * time.Second
)

// A view shows a run's progress.
type view interface {
	// apply prints what an event settles. It reports whether a gate has opened or closed.
	apply(api.Event) (gate bool, err error)
	// rows are what is under way, the first being a heading.
	rows(spinner screen.Span) []screen.Line
}

// An attendance is one command following one run.
type attendance struct {
	*shell
	job  job
	view view
	// owner says that the command started the run, and so does not wait on others at a gate.
	owner bool
	// announced is the last gate that was shown, and asking says that it is being asked about.
	announced string
	asking    bool
	// typed is nil until there is something to ask.
	typed  <-chan string
	notice string
}

// errAtGate ends the attendance of an owner who does not answer a gate.
var errAtGate = errors.New("the gate is open")

// attend shows a run's progress, and returns the run once it has ended or, to
// its owner, once it is left at a gate.
func (s *shell) attend(ctx context.Context, j job, owner bool) (job, error) {
	s.introduce(j.standing())
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer s.log.Draw()

	view, events := j.follow(ctx)
	a := &attendance{shell: s, job: j, view: view, owner: owner}
	arrivals, polls := make(chan arrival), make(chan poll)
	background.Go(func() { relay(ctx, events, arrivals) })
	background.Go(func() { keepPolling(ctx, j, polls) })
	frames := time.NewTicker(frameInterval)
	defer frames.Stop()
	for {
		var err error
		select {
		case got := <-arrivals:
			if err = a.hear(ctx, got); err == nil && got.event.Name.Terminal() {
				return j.refresh(ctx)
			}
		case got := <-polls:
			a.note(got)
		case line, open := <-a.typed:
			err = a.answer(ctx, line, open)
		case now := <-frames.C:
			a.draw(now)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if errors.Is(err, errAtGate) {
			return a.job, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *shell) introduce(at standing) {
	s.warn(at.warnings...)
	s.log.Print(screen.Bold.Of(at.title+": "), screen.Plain.Of(at.label).Flat())
	if !s.embedded {
		s.log.Print(screen.Dim.Sprintf("%s %s", at.noun, at.id))
	}
	s.log.Print()
}

type arrival struct {
	event api.Event
	err   error
}

func relay(ctx context.Context, events iter.Seq2[api.Event, error], to chan<- arrival) {
	for event, err := range events {
		select {
		case to <- arrival{event, err}:
		case <-ctx.Done():
			return
		}
	}
}

func (a *attendance) hear(ctx context.Context, got arrival) error {
	if got.err != nil {
		return got.err
	}
	if a.asking {
		a.log.Print() // someone else has answered
		a.asking = false
	}
	gate, err := a.view.apply(got.event)
	if !gate || err != nil {
		return err
	}
	return a.checkGate(ctx)
}

type poll struct {
	at  standing
	err error
}

func keepPolling(ctx context.Context, j job, to chan<- poll) {
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		brief, cancel := context.WithTimeout(ctx, 2*pollInterval)
		latest, err := j.refresh(brief)
		cancel()
		select {
		case to <- poll{latest.standing(), err}:
		case <-ctx.Done():
			return
		}
	}
}

// delay says why nothing is happening, if there is a reason.
func (at standing) delay() string {
	switch {
	case at.waitingOn != "":
		return "Held up: " + at.waitingOn
	case at.status == run.Pending:
		return "Waiting for a worker; `delibera doctor` shows whether there is one."
	default:
		return ""
	}
}

func (a *attendance) note(p poll) {
	notice := p.at.delay()
	if p.err != nil {
		notice = "The server is not answering; trying again."
	}
	if notice != a.notice && notice != "" && !a.log.Live() {
		a.log.Print(screen.Plain.Of(notice).Flat())
	}
	a.notice = notice
}

func (a *attendance) draw(now time.Time) {
	if a.asking || !a.log.Live() {
		return
	}
	at := a.job.standing()
	rows := a.view.rows(spinner(now))
	if at.gate != nil {
		rows = []screen.Line{{spinner(now), screen.Plain.Of(" Waiting for approval")}}
	}
	rows[0] = append(rows[0], screen.Dim.Sprintf("  %s", max(0, now.Sub(at.createdAt)).Truncate(time.Second)))
	if a.notice != "" {
		rows = append(rows, screen.Line{screen.Warn.Of(a.notice).Flat()})
	}
	a.log.Draw(rows...)
}

func spinner(now time.Time) screen.Span {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return screen.Accent.Of(string(frames[now.UnixMilli()/frameInterval.Milliseconds()%int64(len(frames))]))
}

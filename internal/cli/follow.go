package cli

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/server/api"
)

// pollInterval is how often a run is fetched again. No event says that a run is still queued or its calls delayed.
const pollInterval = 3 * time.Second

// A follower shows the progress of one run, and asks about its gates. Only the goroutine of follow uses it.
type follower struct {
	*invocation
	run      api.Run
	progress view.Progress
	// owner says that this command started the run, and so does not wait for someone else to answer a gate.
	owner bool
	// announced is the id of the last gate that was shown, and asking says that its prompt is open.
	announced string
	asking    bool
	// typed delivers the lines of standard input. It is nil until the first prompt.
	typed  <-chan string
	notice string
}

// errAtGate stops the follower of an owner who leaves a gate unanswered.
var errAtGate = errors.New("the gate is open")

// stream returns a run's events, and the progress view that prints them to a screen.
func (inv *invocation) stream(ctx context.Context, r api.Run, to *screen.Screen) (view.Progress, iter.Seq2[api.Event, error]) {
	kind, detail := view.KindOf(r.Kind()), api.DetailTurns
	if kind.ShowsTokens && to.Live() {
		detail = api.DetailTokens
	}
	lookup := func(id string) (api.Template, error) { return inv.client.Template(ctx, id) }
	return kind.NewProgress(to, r, lookup), inv.client.Follow(ctx, r, detail)
}

// follow shows a run's progress. It returns the run once it has ended, or once its owner has left it at a gate.
func (inv *invocation) follow(ctx context.Context, r api.Run, owner bool) (api.Run, error) {
	inv.warn(r.Info().Warnings...)
	inv.log.Print(screen.Bold.Of(r.Title()+": "), screen.Plain.Of(r.Info().Label).Flat())
	if !inv.embedded {
		inv.log.Print(screen.Dim.Sprintf("%s %s", r.Kind(), r.ID()))
	}
	inv.log.Print()

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer inv.log.Draw()

	progress, events := inv.stream(ctx, r, inv.log)
	f := &follower{invocation: inv, run: r, progress: progress, owner: owner}
	messages, notices := make(chan client.Message), make(chan string)
	background.Go(func() { client.Relay(ctx, events, messages) })
	background.Go(func() { inv.pollDelay(ctx, r, notices) })
	frames := time.NewTicker(view.FrameInterval)
	defer frames.Stop()
	for {
		var err error
		select {
		case message := <-messages:
			if err = f.apply(ctx, message); err == nil && message.Event.Name.Terminal() {
				return inv.client.Refresh(ctx, r)
			}
		case notice := <-notices:
			f.setNotice(notice)
		case line, open := <-f.typed:
			err = f.answer(ctx, line, open)
		case now := <-frames.C:
			f.draw(now)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if errors.Is(err, errAtGate) {
			return f.run, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (f *follower) apply(ctx context.Context, message client.Message) error {
	if message.Err != nil {
		return message.Err
	}
	if f.asking {
		f.log.Print() // An event during the prompt means that someone else has answered.
		f.asking = false
	}
	gate, err := f.progress.Apply(message.Event)
	if !gate || err != nil {
		return err
	}
	return f.checkGate(ctx)
}

// pollDelay keeps sending the reason why the run makes no progress, which is empty if there is none.
func (inv *invocation) pollDelay(ctx context.Context, r api.Run, to chan<- string) {
	for {
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return
		}
		notice := view.NoAnswer
		brief, cancel := context.WithTimeout(ctx, 2*pollInterval)
		if latest, err := inv.client.Refresh(brief, r); err == nil {
			notice = view.Delay(latest.Info())
		}
		cancel()
		select {
		case to <- notice:
		case <-ctx.Done():
			return
		}
	}
}

func (f *follower) setNotice(notice string) {
	if notice != f.notice && notice != "" && !f.log.Live() {
		f.log.Print(screen.Plain.Of(notice).Flat())
	}
	f.notice = notice
}

func (f *follower) draw(now time.Time) {
	if f.asking || !f.log.Live() {
		return
	}
	info, rows := f.run.Info(), f.progress.Rows(view.Spinner(now))
	if info.PendingApproval != nil {
		rows = []screen.Line{{view.Spinner(now), screen.Plain.Of(" Waiting for approval")}}
	}
	rows[0] = append(rows[0], screen.Dim.Sprintf("  %s", max(0, now.Sub(info.CreatedAt)).Truncate(time.Second)))
	if f.notice != "" {
		rows = append(rows, screen.Line{screen.Warn.Of(f.notice).Flat()})
	}
	f.log.Draw(rows...)
}

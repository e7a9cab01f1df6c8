package tui

import (
	"context"
	"iter"
	"time"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const (
	frameInterval = 100 * time.Millisecond
	// framesPerPoll is for what no event tells: the cost, and that a run is queued or held up.
	framesPerPoll = 20
	// backlog is how many events may be taken between two frames.
	backlog = 256
)

// A watch is the page that follows one run.
type watch struct {
	*env
	// following ends when the page is left. An answer or a cancellation outlasts it.
	following context.Context
	stop      context.CancelFunc
	id        run.ID

	// run is nil until it has been found.
	run              Run
	at               Standing
	view             View
	arrivals         <-chan arrival
	progress, report *sheet
	// ended says that the stream has, and broken why, if it was too soon.
	ended  bool
	broken error

	// One refresh is out at a time, so that an old answer never follows a newer one.
	refreshing, stale bool
	// frames have passed since the run's status last changed.
	frames int

	scroll   scroll
	unfolded bool
	// prompt is what the person is being asked to confirm, or nil.
	prompt *prompt
}

// A watchMsg is for one watch, and is dropped if that has been left.
type watchMsg struct {
	to *watch
	tea.Msg
}

type (
	openedMsg struct {
		run      Run
		view     View
		arrivals <-chan arrival
		err      error
	}
	refreshedMsg struct {
		run Run
		err error
	}
	frameMsg struct{}
)

type arrival struct {
	event api.Event
	err   error
}

func newWatch(e *env, id run.ID) *watch {
	w := &watch{env: e, id: id, progress: newSheet(), report: newSheet()}
	w.following, w.stop = context.WithCancel(e.ctx)
	return w
}

// async does something slow, and brings its result back to this watch.
func (w *watch) async(do func() tea.Msg) tea.Cmd {
	return func() tea.Msg { return watchMsg{w, do()} }
}

func (w *watch) open() tea.Cmd {
	return w.async(func() tea.Msg {
		found, err := w.server.Open(w.following, w.id, w.progress.Screen, w.report.Screen)
		if err != nil {
			return openedMsg{err: err}
		}
		view, events := found.Follow(w.following)
		arrivals := make(chan arrival, backlog)
		go relay(w.following, events, arrivals)
		return openedMsg{run: found, view: view, arrivals: arrivals}
	})
}

func relay(ctx context.Context, events iter.Seq2[api.Event, error], to chan<- arrival) {
	defer close(to)
	for event, err := range events {
		select {
		case to <- arrival{event, err}:
		case <-ctx.Done():
			return
		}
	}
}

// listen waits for one event and takes those behind it too, so that a replay is not drawn event by event.
func (w *watch) listen() tea.Cmd {
	return w.async(func() tea.Msg {
		var batch []arrival
		for got := range w.arrivals {
			if batch = append(batch, got); len(w.arrivals) == 0 || len(batch) == backlog {
				break
			}
		}
		return batch
	})
}

func (w *watch) nextFrame() tea.Cmd {
	return tea.Tick(frameInterval, func(time.Time) tea.Msg { return watchMsg{w, frameMsg{}} })
}

func (w *watch) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case openedMsg:
		if w.broken = msg.err; msg.err != nil {
			return nil
		}
		w.view, w.arrivals = msg.view, msg.arrivals
		w.settle(msg.run)
		return tea.Batch(w.listen(), w.nextFrame())
	case []arrival:
		return w.hear(msg)
	case refreshedMsg:
		return w.refreshed(msg)
	case frameMsg:
		return w.frame()
	case answeredMsg:
		return w.answered(msg)
	default:
		return w.input(msg)
	}
}

func (w *watch) hear(batch []arrival) tea.Cmd {
	var changed bool
	for _, got := range batch {
		gate, err := false, got.err
		if err == nil {
			gate, err = w.view.Apply(got.event)
		}
		if err != nil {
			w.broken, w.prompt = err, nil
			w.stop()
			return nil
		}
		changed, w.ended = changed || gate, got.event.Name.Terminal()
	}
	switch {
	case w.ended || len(batch) == 0:
		return w.refresh()
	case changed || w.at.Status == run.Pending:
		// The server is asked, because a stream replays gates that have long been answered.
		return tea.Batch(w.refresh(), w.listen())
	default:
		return w.listen()
	}
}

func (w *watch) frame() tea.Cmd {
	if w.at.Status.Finished() || w.broken != nil {
		return nil
	}
	if w.frames++; w.frames%framesPerPoll == 0 {
		return tea.Batch(w.refresh(), w.nextFrame())
	}
	return w.nextFrame()
}

func (w *watch) refresh() tea.Cmd {
	if w.stale = w.refreshing; w.stale {
		return nil
	}
	w.refreshing = true
	last := w.run
	return w.async(func() tea.Msg {
		const patience = 6 * time.Second
		ctx, cancel := context.WithTimeout(w.following, patience)
		defer cancel()
		latest, err := last.Refresh(ctx)
		return refreshedMsg{latest, err}
	})
}

func (w *watch) refreshed(msg refreshedMsg) tea.Cmd {
	if w.refreshing = false; msg.err == nil {
		w.settle(msg.run)
	} else {
		w.at.Notice = "The server is not answering; trying again."
	}
	if w.stale {
		return w.refresh()
	}
	return nil
}

// settle takes the run as it now stands.
func (w *watch) settle(latest Run) {
	before := w.at
	w.run, w.at = latest, latest.Standing()
	if w.at.Status == before.Status && gateID(w.at) == gateID(before) {
		return
	}
	w.frames = 0
	// An answer that was meant for one gate must not go to the next.
	if w.prompt != nil && (w.at.Status.Finished() || w.prompt.answer != "" && w.prompt.gate != gateID(w.at)) {
		w.prompt = nil
	}
	w.report.clear()
	if w.at.Gate == nil && !w.at.Status.Finished() {
		return
	}
	if err := latest.Report(w.following); err != nil {
		w.broken = err
	}
	switch w.at.Status {
	case run.Failed:
		w.report.Block("", screen.Bad.Sprintf("The %s failed: ", w.at.Noun), screen.Plain.Of(w.at.Failure))
	case run.Cancelled:
		w.report.Block("", screen.Warn.Sprintf("The %s was cancelled.", w.at.Noun))
	}
	for _, warning := range w.at.Warnings {
		w.report.Block("", screen.Warn.Of("warning: "), screen.Plain.Of(warning))
	}
}

func gateID(at Standing) string {
	if at.Gate == nil {
		return ""
	}
	return at.Gate.RequestID
}

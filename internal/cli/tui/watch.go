package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/client"
	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

const (
	// framesPerPoll sets how often the run is fetched again. No event reports the cost, or that a run is queued or
	// delayed.
	framesPerPoll = 20
	// backlog is how many events may be taken between two frames.
	backlog = 256
)

// A watch is the page that follows one run.
type watch struct {
	*env
	// following ends when the page is left. Answers and cancellations use env.ctx, so that they are still sent.
	following context.Context
	stop      context.CancelFunc
	id        run.ID

	// run is nil until it has been found. Until then info, a copy of its shared fields, is zero.
	run  api.Run
	info api.RunInfo
	// notice says why nothing is happening, if there is a reason.
	notice           string
	view             view.Progress
	messages         <-chan client.Message
	progress, report *sheet
	// ended says that the stream has sent its last event. broken is the error that stopped it before that.
	ended  bool
	broken error

	// Only one refresh runs at a time, so that an old reply never follows a newer one. stale asks for another after it.
	refreshing, stale bool
	// frames counts the frames since the run's status last changed.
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
		run      api.Run
		view     view.Progress
		messages <-chan client.Message
		err      error
	}
	refreshedMsg struct {
		run api.Run
		err error
	}
	frameMsg struct{}
)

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
		found, err := w.server.Get(w.following, w.id)
		if err != nil {
			return openedMsg{err: err}
		}
		progress, events := w.server.Stream(w.following, found, w.progress.Screen)
		messages := make(chan client.Message, backlog)
		go func() {
			defer close(messages)
			client.Relay(w.following, events, messages)
		}()
		return openedMsg{run: found, view: progress, messages: messages}
	})
}

// listen waits for one event and takes any that are queued behind it, so that a replay is not drawn event by event.
func (w *watch) listen() tea.Cmd {
	return w.async(func() tea.Msg {
		var batch []client.Message
		for got := range w.messages {
			if batch = append(batch, got); len(w.messages) == 0 || len(batch) == backlog {
				break
			}
		}
		return batch
	})
}

func (w *watch) nextFrame() tea.Cmd {
	return tea.Tick(view.FrameInterval, func(time.Time) tea.Msg { return watchMsg{w, frameMsg{}} })
}

func (w *watch) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case openedMsg:
		if msg.err != nil {
			w.broken = msg.err
			return nil
		}
		w.view, w.messages = msg.view, msg.messages
		w.setRun(msg.run)
		return tea.Batch(w.listen(), w.nextFrame())
	case []client.Message:
		return w.apply(msg)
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

func (w *watch) apply(batch []client.Message) tea.Cmd {
	var changed bool
	for _, got := range batch {
		gate, err := false, got.Err
		if err == nil {
			gate, err = w.view.Apply(got.Event)
		}
		if err != nil {
			w.broken, w.prompt = err, nil
			w.stop()
			return nil
		}
		changed, w.ended = changed || gate, got.Event.Name.Terminal()
	}
	switch {
	case w.ended || len(batch) == 0:
		return w.refresh()
	case changed || w.info.Status == run.Pending:
		// The server is asked, because a stream replays gates that have long been answered.
		return tea.Batch(w.refresh(), w.listen())
	default:
		return w.listen()
	}
}

func (w *watch) frame() tea.Cmd {
	if w.info.Status.Finished() || w.broken != nil {
		return nil
	}
	w.frames++
	if w.frames%framesPerPoll == 0 {
		return tea.Batch(w.refresh(), w.nextFrame())
	}
	return w.nextFrame()
}

func (w *watch) refresh() tea.Cmd {
	w.stale = w.refreshing
	if w.stale {
		return nil
	}
	w.refreshing = true
	return w.async(func() tea.Msg {
		const timeout = 6 * time.Second
		ctx, cancel := context.WithTimeout(w.following, timeout)
		defer cancel()
		latest, err := w.server.Get(ctx, w.id)
		return refreshedMsg{latest, err}
	})
}

func (w *watch) refreshed(msg refreshedMsg) tea.Cmd {
	w.refreshing = false
	if msg.err == nil {
		w.setRun(msg.run)
	} else {
		w.notice = view.NoAnswer
	}
	if w.stale {
		return w.refresh()
	}
	return nil
}

// setRun takes the latest state of the run, and prints the report again if its status or its gate has changed.
func (w *watch) setRun(latest api.Run) {
	before := w.info
	w.run, w.info, w.notice = latest, *latest.Info(), view.Delay(latest.Info())
	if w.info.Status == before.Status && gateID(w.info) == gateID(before) {
		return
	}
	w.frames = 0
	// An answer that was meant for one gate must not go to the next.
	if w.prompt != nil && (w.info.Status.Finished() || w.prompt.answer != "" && w.prompt.gate != gateID(w.info)) {
		w.prompt = nil
	}
	w.report.clear()
	if w.info.PendingApproval == nil && !w.info.Status.Finished() {
		return
	}
	if gate := w.info.PendingApproval; gate != nil {
		// The gate is printed alone, because a summary would push the work that led to it out of view.
		view.PrintGate(w.report.Screen, *gate)
	} else {
		view.KindOf(latest.Kind()).PrintResult(w.report.Screen, latest)
	}
	switch w.info.Status {
	case run.Failed:
		w.report.Block("", screen.Bad.Sprintf("The %s failed: ", w.run.Kind()), screen.Plain.Of(w.info.ErrorMessage))
	case run.Cancelled:
		w.report.Block("", screen.Warn.Sprintf("The %s was cancelled.", w.run.Kind()))
	}
	for _, warning := range w.info.Warnings {
		w.report.Block("", screen.Warn.Of("warning: "), screen.Plain.Of(warning))
	}
}

func gateID(info api.RunInfo) string {
	if info.PendingApproval == nil {
		return ""
	}
	return info.PendingApproval.RequestID
}

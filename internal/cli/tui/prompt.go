package tui

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

// A prompt asks for confirmation of something that cannot be undone: an answer to a gate or, if answer is empty,
// cancelling the run.
type prompt struct {
	answer run.Answer
	// gate is the request that was on the screen when the key was pressed.
	gate string
	// note is nil if the answer takes none.
	note    *composer
	sending bool
}

type answeredMsg struct {
	prompt *prompt
	err    error
}

// input takes a key or a paste.
func (w *watch) input(msg tea.Msg) tea.Cmd {
	var key string
	if press, ok := msg.(tea.KeyPressMsg); ok {
		key = press.String()
	}
	switch p := w.prompt; {
	case p == nil:
		return w.press(key)
	case key == "esc":
		w.prompt = nil
	case p.sending:
	case key == "enter":
		return w.confirm(p)
	case p.note == nil:
		// Any other key closes the prompt, since the key that opened it was probably a slip.
		if !w.scroll.press(key) {
			w.prompt = nil
		}
	case key == "pgup", key == "pgdown":
		w.scroll.press(key)
	default:
		return p.note.update(msg)
	}
	return nil
}

func (w *watch) press(key string) tea.Cmd {
	switch gate := gateID(w.info); {
	case key == "esc":
		return send(backMsg{})
	case key == "tab":
		w.unfolded = !w.unfolded
	case key == "enter" && w.broken != nil:
		return send(openMsg{w.id})
	case key == "x" && w.active():
		w.prompt = &prompt{}
	case key == "a" && w.atGate():
		w.prompt = &prompt{answer: run.Approve, gate: gate}
	case key == "r" && w.atGate():
		w.prompt = &prompt{answer: run.Reject, gate: gate, note: newComposer(api.MaxNoteBytes)}
	case key == "s" && w.atGate():
		w.prompt = &prompt{answer: run.Steer, gate: gate, note: newComposer(api.MaxNoteBytes)}
	default:
		w.scroll.press(key)
	}
	return nil
}

func (w *watch) active() bool { return w.run != nil && w.broken == nil && !w.info.Status.Finished() }
func (w *watch) atGate() bool { return w.active() && w.info.PendingApproval != nil }

func (w *watch) confirm(p *prompt) tea.Cmd {
	decision := api.Decision{Decision: string(p.answer), RequestID: p.gate}
	if p.note != nil {
		decision.SteeringNote = p.note.value()
	}
	if p.answer == run.Steer && decision.SteeringNote == "" {
		return send(failure{errors.New("steering takes a note; to approve without one, press esc and then a")})
	}
	p.sending = true
	target := w.run
	return w.async(func() tea.Msg {
		if p.answer == "" {
			return answeredMsg{p, w.server.Cancel(w.ctx, target)}
		}
		return answeredMsg{p, w.server.Approve(w.ctx, target, decision)}
	})
}

// answered leaves the prompt open with its note if the request failed. If it worked, the prompt closes when the refresh
// shows that the gate is gone or the run has ended.
func (w *watch) answered(msg answeredMsg) tea.Cmd {
	w.scroll.pinned = false
	if msg.err == nil {
		return w.refresh()
	}
	msg.prompt.sending = false
	return tea.Batch(w.refresh(), send(failure{msg.err}))
}

func (w *watch) hints() []hint {
	fold := hint{"tab", "unfold"}
	if w.unfolded {
		fold.does = "fold"
	}
	scroll, back, cancel := hint{"↑↓", "scroll"}, hint{"esc", "back"}, hint{"x", "cancel"}
	switch {
	case w.prompt != nil && w.prompt.note != nil:
		return []hint{{"enter", "send"}, back, {"ctrl+j", "new line"}, {"pgup/pgdn", "scroll"}}
	case w.prompt != nil:
		return []hint{{"enter", "confirm"}, back, scroll}
	case w.broken != nil:
		return []hint{{"enter", "try again"}, back, scroll}
	case w.active():
		return []hint{back, cancel, scroll, fold, {"ctrl+r", "recent"}}
	default:
		return []hint{back, scroll, fold, {"ctrl+r", "recent"}}
	}
}

// drawPrompt is the box below the transcript, if the run needs one.
func (w *watch) drawPrompt(width, height int) ([]string, *tea.Cursor) {
	p, note := w.prompt, ""
	if p != nil && p.sending {
		note = "sending…"
	}
	ask := func(border screen.Style, title string, spans ...screen.Span) ([]string, *tea.Cursor) {
		rows := wrap(width-2*boxMargin, spans...)
		return box(width, border, border.Of(title), screen.Dim.Of(note), rows[:min(len(rows), height/3)]), nil
	}
	write := func(title, placeholder string) ([]string, *tea.Cursor) {
		return p.note.draw(width, frame{title: title, note: note, placeholder: placeholder, focused: true, least: 1, most: height / 3})
	}
	switch {
	case w.broken != nil:
		return ask(screen.Bad, "This run cannot be followed", screen.Plain.Of(w.broken.Error()).Flat())
	case p == nil && w.atGate():
		return ask(screen.Warn, "Your decision",
			screen.Good.Of("a"), screen.Plain.Of(" approve    "), screen.Bad.Of("r"), screen.Plain.Of(" reject    "),
			screen.Warn.Of("s"), screen.Plain.Of(" steer: approve with a note"))
	case p == nil:
		return nil, nil
	case p.answer == run.Approve:
		return ask(screen.Good, "Approve?", screen.Plain.Of(w.info.PendingApproval.Subject).Flat())
	case p.answer == run.Reject:
		return write("Reject", "Say why, if you like")
	case p.answer == run.Steer:
		return write("Steer", "A note to go with your approval")
	default:
		return ask(screen.Bad, "Cancel this "+string(w.run.Kind())+"?", screen.Plain.Of("It stops now. What it has done so far stays."))
	}
}

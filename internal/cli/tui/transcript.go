package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/queue/run"
)

func (w *watch) title() string {
	if w.run == nil {
		return string(w.id)
	}
	return w.run.Title()
}

func (w *watch) draw(width, height int) ([]string, *tea.Cursor) {
	foot, cursor := w.drawPrompt(width, height)
	if w.run == nil {
		return append(fill([]string{paint(screen.Dim.Of("Opening…"))}, height-len(foot)), foot...), nil
	}
	head := []string{
		spread(width, paint(screen.Bold.Of(w.info.Label).Flat()), paint(view.Badge(w.run).Flat())),
		spread(width, paint(screen.Dim.Sprintf("%s %s", w.run.Kind(), w.id)), paint(screen.Dim.Of(view.Spent(&w.info)))),
	}
	const wide, columnWidth = 100, 32
	b, hasBoard := w.board()
	beside := hasBoard && width >= wide
	if hasBoard && !beside {
		head = append(head, b.strip(width))
	}
	head = append(head, rule(width))
	room := height - len(head) - len(foot)
	if len(foot) == 0 {
		foot, room = []string{rule(width)}, room-1
	}
	if beside {
		width -= columnWidth
	}
	rows, focus := w.transcript(width - barWidth)
	body := w.scroll.draw(rows, focus, width, max(room, 0))
	if beside {
		for i, row := range fill(b.column(room), room) {
			body[i] = pad(cut(row, columnWidth-3), columnWidth-2) + paint(screen.Dim.Of("│ ")) + body[i]
		}
	}
	return slices.Concat(head, body, foot), shift(cursor, 0, len(head)+len(body))
}

// transcript returns all the rows that can be scrolled through, and the row to keep in view: the first of the report,
// or else the end.
func (w *watch) transcript(width int) (rows []string, focus int) {
	w.scroll.top = w.progress.refit(layout{width, !w.unfolded}, w.scroll.top)
	rows = slices.Clip(w.progress.lay())
	w.report.refit(layout{width: width}, 0)
	if report := w.report.lay(); len(report) > 0 {
		if len(rows) > 0 && rows[len(rows)-1] != "" {
			rows = append(rows, "")
		}
		return append(rows, report...), len(rows)
	}
	if w.active() && !w.ended {
		w.progress.room = width // These rows are not kept, so they are made for the true width.
		for _, row := range w.view.Rows(w.Spinner()) {
			rows = append(rows, cut(paint(row...), width))
		}
		w.progress.room = wholeLine
	}
	// Every run is queued for a moment, so that notice is shown only after a poll has confirmed it.
	if w.notice != "" && (w.info.Status != run.Pending || w.frames > framesPerPoll+framesPerPoll/2) {
		rows = append(rows, wrap(width, screen.Warn.Of(w.notice).Flat())...)
	}
	return rows, len(rows)
}

// barWidth is the scroll bar and the space before it.
const barWidth = 2

// A scroll is a window on rows. Until the person moves it, it shows the start of the report or the end of the progress.
type scroll struct {
	pinned bool
	// These are as they were last drawn. home is the top row while the person has not scrolled.
	top, home, last, height int
}

// press reports whether the key is one that scrolls.
func (s *scroll) press(key string) bool {
	top := s.top
	switch key {
	case "up":
		top--
	case "down":
		top++
	case "pgup":
		top -= s.height - 1
	case "pgdown":
		top += s.height - 1
	case "home":
		top = 0
	case "end":
		top = s.last
	default:
		return false
	}
	s.top = max(0, min(top, s.last))
	s.pinned = s.top != s.home
	return true
}

func (s *scroll) draw(rows []string, focus, width, height int) []string {
	s.height, s.last = height, max(0, len(rows)-height)
	s.home = min(focus, s.last)
	if !s.pinned {
		s.top = s.home
	}
	s.top = min(s.top, s.last)
	window := fill(rows[s.top:], height)
	if s.last == 0 {
		return window
	}
	thumb := max(1, height*height/len(rows))
	from := (height - thumb) * s.top / s.last
	for i, row := range window {
		bar := screen.Dim.Of("│")
		if from <= i && i < from+thumb {
			bar = screen.Accent.Of("┃")
		}
		window[i] = pad(row, width-1) + paint(bar)
	}
	return window
}

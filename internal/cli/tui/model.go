package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/queue/run"
)

// These are the size of the smallest window in which a page is drawn.
const minWidth, minHeight = 40, 14

// A page fills the window between the title and the help line.
type page interface {
	// update takes the page's own messages, and keys and pastes while it is in front.
	update(tea.Msg) tea.Cmd
	// draw returns at most height rows, and the cursor's place among them if it shows.
	draw(width, height int) ([]string, *tea.Cursor)
	// hints are the keys that work now, the most useful first.
	hints() []hint
}

// The messages by which pages ask things of the model.
type (
	// openMsg shows a run, and backMsg returns to where it was opened.
	openMsg struct{ id run.ID }
	backMsg struct{}
	// A failure stays above the help line until the next key.
	failure struct{ error }
)

func send(msg tea.Msg) tea.Cmd { return func() tea.Msg { return msg } }

// An env is what all the pages share.
type env struct {
	ctx    context.Context
	server Server
	Options
}

type model struct {
	*env
	width, height int

	form   *form
	recent *recent
	// The page in front is watch if it is set, then recent if browsing is true, and otherwise form.
	browsing bool
	watch    *watch

	notice screen.Span
	// opened says that a run has been shown, and quitting that ctrl+c was the last key.
	opened, quitting bool
}

func newModel(ctx context.Context, server Server, opts Options) *model {
	e := &env{ctx, server, opts}
	return &model{env: e, form: newForm(e), recent: &recent{env: e}}
}

func (*model) Init() tea.Cmd { return nil }

func (m *model) page() page {
	switch {
	case m.watch != nil:
		return m.watch
	case m.browsing:
		return m.recent
	default:
		return m.form
	}
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		m.notice, m.quitting = screen.Span{}, false
		return m, m.page().update(msg)
	case failure:
		m.notice = screen.Bad.Of(msg.Error()).Flat()
	case openMsg:
		m.closeWatch()
		m.watch, m.opened = newWatch(m.env, msg.id), true
		return m, m.watch.open()
	case backMsg:
		m.browsing = m.browsing && m.watch != nil
		m.closeWatch()
		if m.browsing {
			return m, m.recent.load(0)
		}
	case startedMsg:
		return m, m.form.update(msg)
	case recentMsg:
		if m.page() == page(m.recent) {
			return m, m.recent.update(msg)
		}
	case watchMsg:
		if msg.to == m.watch {
			return m, m.watch.update(msg.Msg)
		}
	}
	return m, nil
}

func (m *model) closeWatch() {
	if m.watch != nil {
		m.watch.stop()
		m.watch = nil
	}
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	confirmed := m.quitting
	m.notice, m.quitting = screen.Span{}, false
	switch key.String() {
	case "ctrl+c":
		if warning := m.quitWarning(); warning != "" && !confirmed {
			m.notice, m.quitting = screen.Warn.Of(warning+" Press ctrl+c again to quit."), true
			return nil
		}
		return tea.Quit
	case "ctrl+r":
		m.closeWatch()
		m.browsing, m.recent.runs, m.recent.chosen = true, nil, 0
		return m.recent.load(0)
	default:
		return m.page().update(key)
	}
}

// quitWarning says what quitting would throw away.
func (m *model) quitWarning() string {
	switch {
	case m.form.text.value() != "":
		return "What you typed has not been sent."
	case m.Address == "" && m.opened:
		return "With no server, no run is kept."
	default:
		return ""
	}
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width < minWidth || m.height < minHeight {
		view.SetContent("The window is too small.")
		return view
	}
	const margin, maxNoticeRows = 1, 3
	width := m.width - 2*margin
	head := []string{m.title(width), ""}
	var foot []string
	if m.notice.Width() > 0 {
		foot = wrap(width, m.notice)
		foot = foot[:min(len(foot), maxNoticeRows)]
	}
	foot = append(foot, helpLine(width, m.page().hints()))

	height := m.height - len(head) - len(foot)
	body, cursor := m.page().draw(width, height)
	rows := slices.Concat(head, fill(body, height), foot)
	for i, row := range rows {
		rows[i] = strings.Repeat(" ", margin) + cut(row, width)
	}
	view.SetContent(strings.Join(rows, "\n"))
	view.Cursor = shift(cursor, margin, len(head))
	return view
}

func (m *model) title(width int) string {
	place := "New"
	switch {
	case m.watch != nil:
		place = m.watch.title()
	case m.browsing:
		place = "Recent"
	}
	return spread(width,
		paint(screen.Accent.Of("◆ "), screen.Bold.Of("Delibera"), screen.Dim.Of(" › "), screen.Plain.Of(place).Flat()),
		paint(screen.Dim.Of(cmp.Or(m.Address, "no server: nothing is kept"))))
}

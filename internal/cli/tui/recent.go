package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/cli/view"
	"delibera/internal/server/api"
)

// recent is the page that lists runs.
type recent struct {
	*env
	runs    []api.Run
	chosen  int
	loading bool
	// loads counts the requests for the list, so that only the latest reply is shown and schedules the next.
	loads int
}

const reloadInterval = 3 * time.Second

type recentMsg struct {
	load int
	runs []api.Run
	err  error
}

func (r *recent) load(after time.Duration) tea.Cmd {
	r.loading, r.loads = after == 0, r.loads+1
	load := r.loads
	return tea.Tick(after, func(time.Time) tea.Msg {
		runs, err := r.server.Recent(r.ctx)
		return recentMsg{load, runs, err}
	})
}

func (r *recent) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case recentMsg:
		if msg.load != r.loads {
			return nil
		}
		r.loading = false
		if msg.err != nil {
			return send(failure{msg.err})
		}
		// New runs push the others down, so the selection follows the run that it was on.
		chosen := 0
		for i, item := range msg.runs {
			if len(r.runs) > 0 && item.ID() == r.runs[r.chosen].ID() {
				chosen = i
			}
		}
		r.runs, r.chosen = msg.runs, chosen
		return r.load(reloadInterval)
	case tea.KeyPressMsg:
		return r.press(msg.String())
	}
	return nil
}

func (r *recent) press(key string) tea.Cmd {
	const leap = 10
	switch key {
	case "esc":
		return send(backMsg{})
	case "enter":
		if len(r.runs) > 0 {
			return send(openMsg{r.runs[r.chosen].ID()})
		}
	case "up":
		r.chosen--
	case "down":
		r.chosen++
	case "pgup":
		r.chosen -= leap
	case "pgdown":
		r.chosen += leap
	}
	r.chosen = max(0, min(r.chosen, len(r.runs)-1))
	return nil
}

func (*recent) hints() []hint {
	return []hint{{"enter", "open"}, {"↑↓", "choose"}, {"esc", "new"}, {"ctrl+r", "reload"}}
}

func (r *recent) draw(_, height int) ([]string, *tea.Cursor) {
	switch {
	case len(r.runs) > 0:
	case r.loading:
		return []string{paint(screen.Dim.Of("Loading…"))}, nil
	default:
		return []string{paint(screen.Dim.Of("No runs to show. Press esc to start one."))}, nil
	}
	const maxColumn, ageColumn = 24, 5
	var badges, titles int
	for _, item := range r.runs {
		badges = max(badges, view.Badge(item).Head(maxColumn).Width()+2)
		titles = max(titles, screen.Plain.Of(item.Title()).Head(maxColumn).Width()+2)
	}
	rows := make([]string, len(r.runs))
	for i, item := range r.runs {
		mark, style := pointer(i == r.chosen)
		rows[i] = paint(mark, screen.Dim.Of(view.Age(item.Info().CreatedAt)).Pad(ageColumn), view.Badge(item).Head(maxColumn).Pad(badges),
			screen.Dim.Of(item.Title()).Head(maxColumn).Pad(titles), style.Of(item.Info().Label).Flat())
	}
	return around(rows, r.chosen, height), nil
}

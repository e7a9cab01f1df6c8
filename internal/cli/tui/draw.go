package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"delibera/internal/cli/screen"
)

// paint always adds colour. Bubble Tea removes it if the terminal or NO_COLOR requires that.
func paint(spans ...screen.Span) string { return screen.Line(spans).Painted() }

// cut is as much of painted text as fits one row.
func cut(text string, width int) string {
	return ansi.Truncate(strings.NewReplacer("\n", " ", "\t", " ").Replace(text), width, "…")
}

func wrap(width int, spans ...screen.Span) []string { return wrapPainted(width, paint(spans...)) }

// wrapPainted returns rows that each open and close their own style, since any may be the first in view.
func wrapPainted(width int, text string) []string {
	return strings.Split(lipgloss.Wrap(strings.ReplaceAll(text, "\t", "    "), max(width, 1), ""), "\n")
}

// spread puts two texts at the ends of a row, and cuts the left one if both do not fit.
func spread(width int, left, right string) string {
	const gap = 2
	right = cut(right, width/2)
	room := width - ansi.StringWidth(right)
	return pad(cut(left, room-gap), room) + right
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// fill cuts or pads rows to exactly the height.
func fill(rows []string, height int) []string {
	filled := make([]string, max(height, 0))
	copy(filled, rows)
	return filled
}

// around returns the rows that fit the height, scrolled so that the one at the index is near the middle.
func around(rows []string, index, height int) []string {
	height = max(height, 0)
	top := max(0, min(index-height/2, len(rows)-height))
	return rows[top:min(len(rows), top+height)]
}

func rule(width int) string { return paint(screen.Dim.Of(strings.Repeat("─", width))) }

// boxMargin is the cells that a box takes on each side of its rows.
const boxMargin = 2

// box draws a border around rows, with a title and a note set into its top.
func box(width int, border screen.Style, title, note screen.Span, rows []string) []string {
	inner := width - 2*boxMargin
	edge := func(text string) string { return paint(border.Of(text)) }
	left, right := " "+cut(paint(title), inner-2)+" ", " "+paint(note)+" "
	if note.Width() == 0 || ansi.StringWidth(left+right) > inner {
		right = ""
	}
	framed := []string{edge("╭─") + left + edge(strings.Repeat("─", inner-ansi.StringWidth(left+right))) + right + edge("─╮")}
	for _, row := range rows {
		framed = append(framed, edge("│ ")+pad(cut(row, inner), inner)+edge(" │"))
	}
	return append(framed, edge("╰"+strings.Repeat("─", width-2)+"╯"))
}

// pointer starts a row of a list, and gives the style of its name.
func pointer(selected bool) (screen.Span, screen.Style) {
	if selected {
		return screen.Accent.Of("❯ "), screen.Bold
	}
	return screen.Plain.Of("  "), screen.Plain
}

func shift(cursor *tea.Cursor, x, y int) *tea.Cursor {
	if cursor != nil {
		cursor.X, cursor.Y = cursor.X+x, cursor.Y+y
	}
	return cursor
}

// A hint is a key and what it does.
type hint struct{ key, does string }

// helpLine shows as many hints as fit, and always the key that quits.
func helpLine(width int, hints []hint) string {
	text := func(h hint) string { return paint(screen.Plain.Of(h.key), screen.Dim.Of(" "+h.does)) }
	line, quit := "", text(hint{"ctrl+c", "quit"})
	for _, h := range hints {
		if longer := line + text(h) + "  "; ansi.StringWidth(longer+quit) <= width {
			line = longer
		}
	}
	return line + quit
}

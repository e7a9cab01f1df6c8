package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"delibera/internal/cli/screen"
)

// A sheet keeps what is printed to it, to lay it out for any window.
type sheet struct {
	*screen.Screen
	paragraphs []screen.Paragraph
	// room is the width that the screen claims to have.
	room int

	// rows are the paragraphs as they look in the layout, and starts has the first row of each.
	layout layout
	rows   []string
	starts []int
}

type layout struct {
	width int
	// folded hides details, and gives one row to each line that was not printed as a block.
	folded bool
}

// wholeLine is the width that the screen normally claims. It is so wide that views leave the cutting of lines to the
// sheet, and it also bounds what is kept of a tool's output.
const wholeLine = 8000

func newSheet() *sheet {
	s := &sheet{room: wholeLine}
	s.Screen = screen.Record(func(p screen.Paragraph) { s.paragraphs = append(s.paragraphs, p) }, func() int { return s.room })
	return s
}

func (s *sheet) clear() { s.paragraphs, s.rows, s.starts = nil, nil, nil }

// refit changes the layout, and returns where a row has gone, so that a reader keeps their place.
func (s *sheet) refit(l layout, row int) int {
	if l == s.layout {
		return row
	}
	beyond := row - len(s.rows)
	next, _ := slices.BinarySearch(s.starts, row+1)
	s.layout, s.rows, s.starts = l, nil, nil
	s.lay()
	if beyond >= 0 {
		return len(s.rows) + beyond
	}
	return s.starts[next-1]
}

// lay lays out any new paragraphs and returns all the rows, which the caller must not change.
func (s *sheet) lay() []string {
	for _, p := range s.paragraphs[len(s.starts):] {
		s.starts, s.rows = append(s.starts, len(s.rows)), append(s.rows, s.layout.rows(p)...)
	}
	return s.rows
}

func (l layout) rows(p screen.Paragraph) []string {
	const lineIndent = "      " // This is deeper than any row starts, so a model's text cannot imitate a row.
	if p.Detail && l.folded {
		return nil
	}
	if !p.Block {
		if row := cut(p.Text, l.width); l.folded || ansi.StringWidth(p.Text) <= l.width {
			return []string{row}
		}
		p.Rest = lineIndent
	}
	rows := wrapPainted(l.width-max(ansi.StringWidth(p.First), ansi.StringWidth(p.Rest)), strings.Trim(p.Text, "\n"))
	margin := p.First
	for i, row := range rows {
		rows[i], margin = margin+row, p.Rest
	}
	return rows
}

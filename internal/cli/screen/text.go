package screen

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"delibera/internal/text/plain"
)

// A Style is how a span looks on a terminal that has colours.
type Style string

// The styles. They use the terminal's own palette, so they suit light and dark.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Bad    Style = "1;31"
	Good   Style = "1;32"
	Warn   Style = "1;33"
	Accent Style = "36"
)

// A Span is text in one style. Nothing in its text can act on the terminal.
type Span struct {
	style Style
	text  string
}

// A Line is spans side by side.
type Line []Span

// Of returns the text in this style.
func (s Style) Of(text string) Span { return Span{s, plain.Text(text)} }

// Sprintf formats a span in this style.
func (s Style) Sprintf(format string, args ...any) Span { return s.Of(fmt.Sprintf(format, args...)) }

// Flat is the span on one line.
func (s Span) Flat() Span { return Span{s.style, strings.Join(strings.Fields(s.text), " ")} }

// Width is how many cells a span of one line takes.
func (s Span) Width() int { return ansi.StringWidth(s.text) }

// Pad is the span on one line, at least so wide.
func (s Span) Pad(width int) Span {
	s = s.Flat()
	return Span{s.style, s.text + strings.Repeat(" ", max(0, width-s.Width()))}
}

// Head is as much of the span's start as fits one line of the width.
func (s Span) Head(width int) Span {
	return Span{s.style, ansi.Truncate(s.Flat().text, max(width, 1), "…")}
}

// Tail is as much of the span's end as fits one line of the width.
func (s Span) Tail(width int) Span {
	s = s.Flat()
	if over := s.Width() - max(width, 1); over > 0 {
		s.text = ansi.TruncateLeft(s.text, over+1, "…")
	}
	return s
}

func (l Line) render(colour bool) string {
	var b strings.Builder
	for _, span := range l {
		if !colour || span.style == Plain {
			b.WriteString(span.text)
			continue
		}
		// Each row is closed, so that an indent put before the next has no style.
		for i, row := range strings.Split(span.text, "\n") {
			if i > 0 {
				b.WriteByte('\n')
			}
			b.WriteString("\x1b[" + string(span.style) + "m" + row + ansi.ResetStyle)
		}
	}
	return b.String()
}

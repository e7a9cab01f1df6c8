// Package screen writes the command line's output: styled, wrapped and redrawn on a terminal, and plain anywhere else.
// All text passes through package plain, which is its only import from this module.
package screen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"delibera/internal/text/plain"
)

const (
	// proseWidth keeps paragraphs readable in a very wide window.
	proseWidth = 110
	// pipeWidth is how much of a long text a line of progress shows in a log.
	pipeWidth = 160
)

// A Screen is one output stream, for use by one goroutine.
type Screen struct {
	w      io.Writer
	size   func() (width, height int) // size is nil unless w is a terminal.
	colour bool
	drawn  int             // drawn counts the rows that the last Draw left above the cursor.
	keep   func(Paragraph) // keep is set by [Record], and used in place of w.
	err    error
}

// New returns the screen on a writer. It honours NO_COLOR and TERM=dumb.
func New(w io.Writer, getenv func(string) string) *Screen {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || getenv("TERM") == "dumb" {
		return &Screen{w: w}
	}
	return &Screen{w: w, colour: getenv("NO_COLOR") == "", size: func() (int, int) {
		width, height, _ := term.GetSize(int(file.Fd())) // Some terminals report no size.
		return cmp.Or(width, 80), cmp.Or(height, 24)
	}}
}

// Live reports whether [Screen.Draw] shows anything.
func (s *Screen) Live() bool { return s.size != nil }

// Width is the room for a line that should not wrap.
func (s *Screen) Width() int {
	if !s.Live() {
		return pipeWidth
	}
	width, _ := s.size()
	return width - 1
}

// Err is the first failure to write.
func (s *Screen) Err() error { return s.err }

// Print writes a line, in place of whatever was last drawn.
func (s *Screen) Print(spans ...Span) {
	if s.keep != nil {
		s.keep(Paragraph{Text: Line(spans).Painted()})
		return
	}
	s.write(Line(spans).render(s.colour) + "\n")
}

// Printf writes a line with no style.
func (s *Screen) Printf(format string, args ...any) { s.Print(Plain.Sprintf(format, args...)) }

// Prompt leaves the cursor after the text.
func (s *Screen) Prompt(spans ...Span) { s.write(Line(spans).render(s.colour)) }

// Block writes a paragraph with the margin before each of its rows, so that no
// row of a model's text can pass for a heading. It wraps only on a terminal.
func (s *Screen) Block(margin string, spans ...Span) { s.Hanging(margin, margin, spans...) }

// Heading writes a title after an empty line.
func (s *Screen) Heading(title string) {
	s.Print()
	s.Print(Bold.Of(title + ":"))
}

// Field writes a name and its value in two columns, or nothing if the value is empty.
func (s *Screen) Field(name string, value Span) {
	if value.text != "" {
		s.Hanging(fmt.Sprintf("  %-10s", name), strings.Repeat(" ", 12), value)
	}
}

// Bullet writes an item of a list.
func (s *Screen) Bullet(spans ...Span) { s.Hanging("  - ", "    ", spans...) }

// Hanging is a [Screen.Block] whose first row has a margin of its own.
func (s *Screen) Hanging(first, rest string, spans ...Span) {
	text := strings.Trim(Line(spans).render(s.colour), "\n")
	if s.keep != nil {
		s.keep(Paragraph{Text: text, Block: true, First: plain.Text(first), Rest: plain.Text(rest)})
		return
	}
	if s.Live() {
		text = ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(20, min(s.Width(), proseWidth)-ansi.StringWidth(first)), "")
	}
	margin := first
	for row := range strings.Lines(text) {
		s.write(strings.TrimRight(plain.Text(margin)+row, " \n") + "\n")
		margin = rest
	}
}

// Table writes rows in columns. On a terminal the last column is cut to fit, or
// goes under its row if the others leave it too little room.
func (s *Screen) Table(header []string, rows []Line) {
	const gap, minLast, indent = 2, 24, "  "
	titles := make(Line, len(header))
	for i, title := range header {
		titles[i] = Dim.Of(title)
	}
	rows = append([]Line{titles}, rows...)
	last := len(header) - 1
	widths, room := make([]int, last), s.Width()
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], row[i].Flat().Width()+gap)
		}
		room -= widths[i]
	}
	for n, row := range rows {
		var line Line
		for i, cell := range row[:last] {
			line = append(line, cell.Pad(widths[i]))
		}
		switch {
		case !s.Live():
			s.Print(append(line, row[last].Flat())...)
		case room >= minLast:
			s.Print(append(line, row[last].Head(room))...)
		default:
			s.write(ansi.Truncate(line.render(s.colour), s.Width(), "") + "\n")
			if n > 0 {
				s.Print(Plain.Of(indent), row[last].Head(s.Width()-len(indent)))
			}
		}
	}
}

// Draw shows rows until the next write replaces them. Each is cut to the
// window, since the cursor can only go back over rows that did not wrap or scroll.
func (s *Screen) Draw(rows ...Line) {
	if !s.Live() {
		return
	}
	width, height := s.size()
	rows = rows[:min(len(rows), max(height-2, 1))]
	var frame strings.Builder
	for _, row := range rows {
		frame.WriteString(ansi.Truncate(strings.ReplaceAll(row.render(s.colour), "\n", " "), width-1, "…") + "\n")
	}
	s.write(frame.String())
	s.drawn = len(rows)
}

// Document writes a file's text.
func (s *Screen) Document(text []byte) { s.write(plain.Text(string(text))) }

// JSON writes a value, indented on request. What could act on a terminal is
// escaped and not dropped, so a program reads exactly what the server sent.
func (s *Screen) JSON(value any, indent string) {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	s.err = cmp.Or(s.err, encoder.Encode(value))
	for _, r := range encoded.String() {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	s.write(safe.String())
}

// write erases and writes in one call, so that a redraw does not flicker.
func (s *Screen) write(text string) {
	if s.drawn > 0 {
		text, s.drawn = "\r"+ansi.CursorUp(s.drawn)+ansi.EraseScreenBelow+text, 0
	}
	if s.err == nil {
		_, s.err = io.WriteString(s.w, text)
	}
}

// A Paragraph is one thing that was printed, before it is fitted to a window.
type Paragraph struct {
	// Text is as [Line.Painted] gives it.
	Text string
	// Block marks one that is meant to wrap, with a margin for its first row and one for the rest.
	Block       bool
	First, Rest string
	// Detail marks a block that is shown only on request.
	Detail bool
}

// Record returns a live screen for a program that draws the whole window itself. The screen passes each line, block and
// table row to keep, and writes nothing.
func Record(keep func(Paragraph), width func() int) *Screen {
	return &Screen{w: io.Discard, colour: true, keep: keep, size: func() (int, int) { return width() + 1, 0 }}
}

// Detail adds a block that a person can unfold under the previous line. Only a screen from [Record] shows it.
func (s *Screen) Detail(text string) {
	const margin = "    │ "
	if s.keep != nil && text != "" {
		s.keep(Paragraph{Text: Line{Plain.Of(text)}.Painted(), Block: true, First: margin, Rest: margin, Detail: true})
	}
}

// Painted is the line's text with the escape sequences of its styles, and no others.
func (l Line) Painted() string { return l.render(true) }

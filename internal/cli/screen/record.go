package screen

import "io"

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

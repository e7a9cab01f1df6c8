package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"delibera/internal/cli/screen"
	"delibera/internal/text/plain"
)

// maxLines is below the limit at which a textarea silently drops lines.
const maxLines = 5000

// A composer is a bordered text field that wraps and grows with its text. The page that owns it handles the enter key.
type composer struct {
	area     textarea.Model
	maxBytes int
}

func newComposer(maxBytes int) *composer {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.DynamicHeight, area.MaxWidth = "", false, true, 0
	// Pasting is left to the terminal, because the textarea would run a program to read the clipboard.
	area.KeyMap.Paste.SetEnabled(false)
	area.KeyMap.InsertNewline.SetEnabled(false)
	// With no colour of its own, it suits a light terminal and a dark one.
	style := textarea.StyleState{Placeholder: lipgloss.NewStyle().Faint(true), Selection: lipgloss.NewStyle().Reverse(true)}
	area.SetStyles(textarea.Styles{Focused: style, Blurred: style, Cursor: textarea.CursorStyle{Shape: tea.CursorBar, Blink: true}})
	area.SetVirtualCursor(false)
	area.Focus()
	return &composer{area, maxBytes}
}

func (c *composer) value() string { return strings.TrimSpace(c.area.Value()) }

// tall reports whether the cursor has another row to move to.
func (c *composer) tall() bool { return c.area.LineCount() > 1 || c.area.LineInfo().Height > 1 }

func (c *composer) update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		return c.insert(msg.Content)
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+j", "alt+enter", "shift+enter":
			return c.insert("\n")
		}
		msg.Text = plain.Text(msg.Text)
		c.area, cmd = c.area.Update(msg)
	}
	return cmd
}

// insert adds the whole text, or nothing if it is too long. A terminal may send a pasted line's end as CR.
func (c *composer) insert(text string) (cmd tea.Cmd) {
	text = plain.Text(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", "    ", "\ufeff", "").Replace(text))
	if len(c.area.Value())+len(text) > c.maxBytes || c.area.LineCount()+strings.Count(text, "\n") > maxLines {
		return send(failure{fmt.Errorf("nothing was added: this field takes %d bytes and %d lines at most", c.maxBytes, maxLines)})
	}
	c.area, cmd = c.area.Update(tea.PasteMsg{Content: text})
	return cmd
}

// A frame is how a composer is drawn.
type frame struct {
	title, note, placeholder string
	focused                  bool
	// least and most bound the number of rows of text.
	least, most int
}

func (c *composer) draw(width int, f frame) ([]string, *tea.Cursor) {
	c.area.Placeholder = f.placeholder
	// Resizing goes through the whole text, which is too slow to do for each key.
	if inner, most := width-2*boxMargin, max(f.least, f.most); inner != c.area.Width() || most != c.area.MaxHeight {
		c.area.MinHeight, c.area.MaxHeight = f.least, most
		c.area.SetWidth(inner)
		c.area, _ = c.area.Update(nil) // This scrolls to the cursor.
	}
	rows := strings.Split(c.area.View(), "\n")
	if lines := c.area.LineCount(); lines > len(rows) {
		f.title += fmt.Sprintf(" (%d lines)", lines)
	}
	title, note := screen.Bold.Of(f.title).Flat(), screen.Dim.Of(f.note)
	if !f.focused {
		return box(width, screen.Dim, title, note, rows), nil
	}
	return box(width, screen.Accent, title, note, rows), shift(c.area.Cursor(), boxMargin, 1)
}

package ingest

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"delibera/internal/corpus"
)

const (
	maxListIndent = 6
	softHyphen    = "\u00AD"
)

// webPage writes out what a reader of the page sees, laid out like Markdown. It
// reads tokens and builds no tree, so nesting of any depth costs nothing.
func webPage(source string) document {
	var w pageWriter
	tokens := html.NewTokenizer(strings.NewReader(source))
	for w.out.Len() <= corpus.MaxTextBytes {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			break // a string can only end
		}
		switch token := tokens.Token(); {
		case w.hidden != 0:
			w.skip(token)
		case kind == html.TextToken:
			w.text(strings.ReplaceAll(token.Data, softHyphen, ""))
		case kind == html.EndTagToken:
			w.close(token.DataAtom)
		case kind == html.StartTagToken, kind == html.SelfClosingTagToken:
			w.open(token)
		}
	}
	w.endHeading()
	w.doc.Text = w.out.String()
	return w.doc
}

type pageWriter struct {
	doc document
	out strings.Builder

	// What goes before the next text, if any comes.
	newlines int
	space    bool
	prefix   string

	hidden  atom.Atom // the element being skipped
	depth   int       // how many of them are open
	heading mark      // the open one, if it has a Level
	pre     bool
	lists   []int // the next number of each open list, or 0 for bullets
	cells   int   // so far in this row
}

func (w *pageWriter) skip(token html.Token) {
	switch {
	case w.hidden == atom.Title && token.Type == html.TextToken && w.doc.Title == "":
		w.doc.Title = strings.TrimSpace(token.Data)
	case token.DataAtom != w.hidden:
	case token.Type == html.StartTagToken:
		w.depth++
	case token.Type == html.EndTagToken:
		w.depth--
		if w.depth == 0 {
			w.hidden = 0
		}
	}
}

func (w *pageWriter) open(token html.Token) {
	switch tag := token.DataAtom; tag {
	case atom.Script, atom.Style, atom.Title, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes, atom.Template, atom.Svg:
		if token.Type == html.StartTagToken {
			w.hidden, w.depth = tag, 1
		}
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endHeading()
		w.heading = mark{Start: w.out.Len(), Level: int(token.Data[1] - '0')}
		w.newlines, w.prefix = 2, strings.Repeat("#", w.heading.Level)+" "
	case atom.Ul, atom.Menu:
		w.lists = append(w.lists, 0)
	case atom.Ol:
		w.lists = append(w.lists, 1)
	case atom.Li:
		w.item()
	case atom.Tr:
		w.newlines, w.cells = max(w.newlines, 1), 0
	case atom.Td, atom.Th:
		w.cells++
		if w.cells > 1 {
			w.space = true
			w.write("|")
			w.space = true
		}
	case atom.Pre:
		w.newlines, w.pre = 2, true
	case atom.Br:
		w.newlines = min(w.newlines+1, 2)
	default:
		w.separate(tag)
	}
}

func (w *pageWriter) close(tag atom.Atom) {
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endHeading()
	case atom.Ul, atom.Ol, atom.Menu:
		w.lists, w.prefix = w.lists[:max(0, len(w.lists)-1)], ""
		w.separate(atom.P)
	case atom.Table:
		w.newlines, w.cells = 2, 0
	case atom.Pre:
		w.newlines, w.pre = 2, false
	default:
		w.separate(tag)
	}
}

// separate keeps blocks apart, but keeps a row on one line and a list together.
func (w *pageWriter) separate(tag atom.Atom) {
	lines := 1
	switch tag {
	case atom.P, atom.Table, atom.Blockquote, atom.Hr, atom.Dl, atom.Figure, atom.Section, atom.Article,
		atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Aside, atom.Details, atom.Form, atom.Fieldset:
		if len(w.lists) == 0 {
			lines = 2
		}
	case atom.Div, atom.Dt, atom.Dd, atom.Caption, atom.Figcaption, atom.Summary, atom.Address, atom.Center, atom.Legend:
	case atom.Button, atom.Option, atom.Label, atom.Img, atom.Input, atom.Textarea:
		lines = 0
	default:
		return
	}
	w.space = true
	if w.cells == 0 {
		w.newlines = max(w.newlines, lines)
	}
}

func (w *pageWriter) item() {
	w.newlines, w.prefix = max(w.newlines, 1), "- "
	if last := len(w.lists) - 1; last >= 0 {
		if w.lists[last] > 0 {
			w.prefix = fmt.Sprintf("%d. ", w.lists[last])
			w.lists[last]++
		}
		w.prefix = strings.Repeat("  ", min(last, maxListIndent)) + w.prefix
	}
}

func (w *pageWriter) endHeading() {
	if w.heading.Level == 0 {
		return
	}
	w.heading.End = w.out.Len()
	if _, title, written := strings.Cut(w.out.String()[w.heading.Start:], "# "); written {
		w.heading.Title = title
		w.doc.Marks = append(w.doc.Marks, w.heading)
	}
	w.heading, w.newlines, w.prefix = mark{}, 2, ""
}

func (w *pageWriter) text(text string) {
	if w.pre {
		if w.newlines > 0 {
			text = strings.TrimPrefix(text, "\n")
		}
		w.write(text)
		return
	}
	w.space = w.space || strings.IndexFunc(text, unicode.IsSpace) == 0
	for word := range strings.FieldsSeq(text) {
		w.write(word)
		w.space = true
	}
	w.space = w.space && strings.TrimRightFunc(text, unicode.IsSpace) != text
}

func (w *pageWriter) write(text string) {
	switch {
	case w.out.Len() == 0:
	case w.newlines > 0:
		w.out.WriteString("\n\n"[:w.newlines])
	case w.space:
		w.out.WriteByte(' ')
	}
	w.out.WriteString(w.prefix)
	w.out.WriteString(text)
	w.newlines, w.space, w.prefix = 0, false, ""
}

package ingest

import (
	"slices"
	"strconv"
	"strings"

	"delibera/internal/corpus"
)

// A markup is what is written around text whose look has a meaning, such as a line through it.
type markup struct{ open, close string }

var (
	deleted  = markup{"[deleted: ", "]"}
	inserted = markup{"[inserted: ", "]"}
	struck   = markup{"[struck out: ", "]"}
	raised   = markup{"<sup>", "</sup>"}
	lowered  = markup{"<sub>", "</sub>"}

	bracketed   = markup{"(", ")"}
	denominator = markup{"/(", ")"}
	root        = markup{"√(", ")"}
)

// A writer keeps a markup open across the pieces of text that share it.
type writer struct {
	strings.Builder
	open []markup
}

// write adds text within markups, of which the first is the outermost.
func (w *writer) write(within []markup, text string) {
	shared := 0
	for shared < min(len(w.open), len(within)) && w.open[shared] == within[shared] {
		shared++
	}
	for _, m := range slices.Backward(w.open[shared:]) {
		w.WriteString(m.close)
	}
	for _, m := range within[shared:] {
		w.WriteString(m.open)
	}
	w.open = within
	w.WriteString(text)
}

func (w *writer) text() string {
	w.write(nil, "")
	return strings.TrimSpace(w.String())
}

func checkbox(checked bool) string {
	if checked {
		return "☒"
	}
	return "☐"
}

// numeral writes a clause's number in the style of its first, a Latin or Russian letter or a Roman numeral, and otherwise in digits.
func numeral(n int, style string) string {
	var text string
	alphabet := []rune(map[string]string{"a": "abcdefghijklmnopqrstuvwxyz", "а": "абвгдежзиклмнопрстуфхцчшщыэюя"}[strings.ToLower(style)])
	switch {
	case n < 1 || n > 3999:
		return strconv.Itoa(n)
	case len(alphabet) > 0:
		text = strings.Repeat(string(alphabet[(n-1)%len(alphabet)]), 1+(n-1)/len(alphabet))
	case strings.EqualFold(style, "i"):
		letters := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			text += strings.Repeat(letters[i], n/value)
			n %= value
		}
	default:
		return strconv.Itoa(n)
	}
	if style == strings.ToUpper(style) {
		return strings.ToUpper(text)
	}
	return text
}

// A cell is one of a table's, which may span several columns and rows.
type cell struct {
	text          string
	columns, rows int
	// continues says that it is the lower part of the cell above, which is how Word spans rows.
	continues bool
}

// repeated is the cell as it is written in the other places that it spans.
func (c cell) repeated() cell {
	if len(c.text) > 200 {
		c.text = "(the same cell)"
	}
	return c
}

// table writes a line for each row, and repeats a cell in every place that it spans, so that no value
// shifts to another column. A lone cell or a very long row only lays out a page, and becomes paragraphs.
func table(rows [][]cell) string {
	const maxRowBytes = 4000
	flat := strings.NewReplacer("\n\n", " <br> ", "\n", " <br> ", "|", `\|`)
	var out strings.Builder
	var line []cell
	for _, row := range rows {
		var texts []string
		for _, c := range row {
			texts = append(texts, strings.TrimSpace(c.text))
		}
		line = spread(row, line)
		if all := strings.Join(texts, "\n\n"); len(all) > maxRowBytes || len(rows) == 1 && len(row) == 1 {
			out.WriteString("\n" + all + "\n\n")
			continue
		}
		for _, c := range line {
			out.WriteString("| " + flat.Replace(strings.TrimSpace(c.text)) + " ")
		}
		out.WriteString("|\n")
		if out.Len() > corpus.MaxTextBytes {
			break // The document will be refused.
		}
	}
	return out.String()
}

// spread returns the cell of each column of a row, given those of the row above.
func spread(row, above []cell) []cell {
	const maxColumns = 1000
	var line []cell
	carry := func() {
		for len(line) < len(above) && above[len(line)].rows > 1 {
			c := above[len(line)].repeated()
			c.rows--
			line = append(line, c)
		}
	}
	for _, c := range row {
		carry()
		if c.continues && len(line) < len(above) {
			c.text = above[len(line)].repeated().text + c.text
		}
		line = append(line, c)
		for range min(c.columns, maxColumns) - 1 {
			line = append(line, c.repeated())
		}
	}
	for carry(); len(line) < len(above); carry() {
		line = append(line, cell{})
	}
	return line
}

// number reads an attribute that should hold a whole number.
func number(text string, otherwise int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return n
	}
	return otherwise
}

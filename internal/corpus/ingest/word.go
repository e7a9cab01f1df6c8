package ingest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"delibera/internal/corpus"
)

// A wordReader writes a Word file as Markdown.
type wordReader struct {
	doc Document
	// defined has the styles, lists, notes and comments, by kind and id, as in "footnote 2".
	defined   map[string]*element
	lists     map[*element]wordList
	restarted map[*element]bool
	notes     map[string]int // how many of each kind there have been
	// pictures and largestPicture are areas, in pages.
	pictures, largestPicture float64
}

func parseWord(data []byte) (Document, error) {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Document{}, damaged(wordFormat)
	}
	w := wordReader{defined: map[string]*element{}, lists: map[*element]wordList{}, restarted: map[*element]bool{}, notes: map[string]int{}}
	var text strings.Builder
	write := func(block string) error {
		if text.WriteString(block); text.Len() > corpus.MaxTextBytes {
			return errTooMuchText
		}
		return nil
	}
	parts := archive{Reader: files}
	for _, name := range []string{"styles", "numbering", "footnotes", "endnotes", "comments"} {
		parts.each(name, w.define)
	}
	hasBody := parts.each("document*", func(e *element) error { return write(w.block(e, nil)) })
	if w.largestPicture > 0.4 || mayBeScan(w.pictures, text.String()) {
		addOnce(&w.doc.Unread, maybeScanned)
	}
	written := map[string]bool{"": true}
	for _, margin := range []string{"header", "footer"} {
		parts.each(margin+"*", func(e *element) error {
			line := oneLine(w.block(e, nil))
			if written[line] {
				return nil
			}
			written[line] = true
			return write("[" + margin + ": " + line + "]\n\n")
		})
	}
	if !errors.Is(parts.err, ErrTooLarge) && (parts.err != nil || !hasBody) {
		return Document{}, damaged(wordFormat)
	}
	w.doc.Text, w.doc.Marks = text.String(), markdown(text.String()).Marks
	return w.doc, parts.err
}

func (w *wordReader) define(e *element) error {
	w.defined[e.XMLName.Local+" "+cmp.Or(e.attr("styleId"), e.attr("numId"), e.attr("abstractNumId"), e.attr("id"))] = e
	return nil
}

// block returns the paragraphs and tables of e, each with a blank line after it.
func (w *wordReader) block(e *element, around []markup) string {
	var out strings.Builder
	switch e.XMLName.Local {
	case "p":
		return w.paragraph(e, around)
	case "tbl":
		return w.table(e, around) + "\n"
	case "altChunk":
		addOnce(&w.doc.Unread, "a file embedded in the document")
	case "Fallback":
		return "" // It repeats the element before it for older programs.
	}
	for _, child := range e.Children {
		out.WriteString(w.block(child, around))
	}
	return out.String()
}

func (w *wordReader) table(e *element, around []markup) string {
	var rows [][]cell
	for _, line := range e.all("tr") {
		row := slices.Repeat([]cell{{}}, min(max(number(line.find("trPr", "gridBefore").value(), 0), 0), 64))
		within := around
		if line.find("trPr", "del") != nil && len(line.all("delText")) == 0 {
			within = slices.Concat(around, []markup{deleted})
		}
		for _, c := range line.all("tc") {
			merge := c.find("tcPr", "vMerge")
			row = append(row, cell{
				text: w.block(c, within), columns: number(c.find("tcPr", "gridSpan").value(), 1), continues: merge != nil && merge.value() != "restart",
			})
		}
		rows = append(rows, row)
	}
	return table(rows)
}

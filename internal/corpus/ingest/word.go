package ingest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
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
		_, failed := parts.each(name, w.define)
		err = cmp.Or(err, failed)
	}
	bodies, failed := parts.each("document*", func(e *element) error { return write(w.block(e, nil)) })
	err = cmp.Or(err, failed)
	if text.Len() == 0 { // Images with no text beside them are likely to be scans.
		w.doc.Unread, w.doc.Skipped = append(w.doc.Unread, w.doc.Skipped...), nil
	}
	written := map[string]bool{"": true}
	for _, margin := range []string{"header", "footer"} {
		_, failed = parts.each(margin+"*", func(e *element) error {
			line := oneLine(w.block(e, nil))
			if written[line] {
				return nil
			}
			written[line] = true
			return write("[" + margin + ": " + line + "]\n\n")
		})
		err = cmp.Or(err, failed)
	}
	if !errors.Is(err, ErrTooLarge) && (err != nil || bodies == 0) {
		err = damaged(wordFormat)
	}
	w.doc.Text, w.doc.Marks = text.String(), markdown(text.String()).Marks
	return w.doc, err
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
		row := make([]cell, min(max(number(line.find("trPr", "gridBefore").value(), 0), 0), 64))
		for _, c := range line.all("tc") {
			merge := c.find("tcPr", "vMerge")
			row = append(row, cell{
				text: w.block(c, around), columns: number(c.find("tcPr", "gridSpan").value(), 1), continues: merge != nil && merge.value() != "restart",
			})
		}
		rows = append(rows, row)
	}
	return table(rows)
}

type paragraph struct {
	writer
	after string // the notes and text boxes that belong to it
}

func (w *wordReader) paragraph(e *element, around []markup) string {
	label := w.label(e)
	var p paragraph
	w.inline(&p, e, around)
	text := strings.TrimSpace(label + p.text())
	if text == "" {
		return p.after
	}
	name := strings.ToLower(w.defined["style "+e.find("pPr", "pStyle").value()].find("name").value())
	level := number(strings.TrimPrefix(name, "heading "), 1+number(w.property(e, "pPr", "outlineLvl").value(), -1))
	if name == "title" || level >= 1 && level <= wordLevels {
		text = strings.Repeat("#", min(max(level, 1), maxLevel)) + " " + oneLine(text)
	}
	return text + "\n\n" + p.after
}

func (w *wordReader) inline(p *paragraph, e *element, m []markup) {
	switch name := e.XMLName.Local; name {
	case "pPr", "rPr", "sdtPr", "Fallback":
		return
	case "t", "delText":
		p.write(m, e.Text)
	case "tab", "ptab", "br", "cr", "noBreakHyphen":
		p.write(m, cmp.Or(map[string]string{"br": "\n", "cr": "\n", "noBreakHyphen": "-"}[name], "\t"))
	case "sym":
		p.write(m, cmp.Or(map[string]string{"F0FE": "☒", "F0FD": "☒", "F0A8": "☐", "F06F": "☐", "F0FC": "✓"}[strings.ToUpper(e.attr("char"))], "\uFFFD"))
	case "chr": // It is the sign of a sum or an integral.
		p.write(m, e.value())
	case "checkBox":
		p.write(m, checkbox(cmp.Or(e.find("checked"), e.find("default")).on()))
	case "footnoteReference", "endnoteReference", "commentReference":
		w.refer(p, strings.TrimSuffix(name, "Reference"), e.attr("id"), m)
	case "txbxContent":
		p.after += w.block(e, m)
		return
	case "blip", "imagedata":
		addOnce(&w.doc.Skipped, "an image")
	case "OLEObject", "chart", "relIds":
		addOnce(&w.doc.Unread, "a chart, diagram or file embedded in the document")
	default:
		m = slices.Concat(m, w.look(e))
	}
	for _, child := range e.Children {
		w.inline(p, child, m)
	}
}

// look is what an element does to the text in it: a tracked change, a run's format, or part of a formula.
func (w *wordReader) look(e *element) (m []markup) {
	switch e.XMLName.Local {
	case "ins", "moveTo":
		return []markup{inserted}
	case "del", "moveFrom":
		return []markup{deleted}
	case "sup", "sub", "num", "den", "d", "rad":
		return []markup{map[string]markup{"sup": raised, "sub": lowered, "num": {"(", ")"}, "den": {"/(", ")"}, "d": {"(", ")"}, "rad": {"√(", ")"}}[e.XMLName.Local]}
	}
	if e.find("rPr") == nil || e.find("footnoteReference") != nil || e.find("endnoteReference") != nil {
		return nil
	}
	if w.property(e, "rPr", "strike").on() || w.property(e, "rPr", "dstrike").on() {
		m = append(m, struck)
	}
	if w.property(e, "rPr", "vanish").on() {
		m = append(m, markup{"[hidden: ", "]"})
	}
	return append(m, map[string]markup{"superscript": raised, "subscript": lowered}[w.property(e, "rPr", "vertAlign").value()])
}

// refer marks a note's place and puts its text after the paragraph, so that one passage has both.
func (w *wordReader) refer(p *paragraph, kind, id string, m []markup) {
	note := w.defined[kind+" "+id]
	if note == nil {
		return
	}
	delete(w.defined, kind+" "+id) // A note that refers to itself is written once.
	w.notes[kind]++
	name := fmt.Sprintf("[%s %d]", kind, w.notes[kind])
	p.write(m, name)
	p.after += name + ": " + oneLine(w.block(note, nil)) + "\n\n"
}

func addOnce(list *[]string, part string) {
	if !slices.Contains(*list, part) {
		*list = append(*list, part)
	}
}

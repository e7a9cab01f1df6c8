package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type paragraph struct {
	writer
	font  string // that of the run being read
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
	case "txbxContent":
		p.after += w.block(e, m)
		return
	case "footnoteReference", "endnoteReference", "commentReference":
		w.refer(p, strings.TrimSuffix(name, "Reference"), e.attr("id"), m)
	case "drawing", "pict":
		w.measure(e)
	case "OLEObject", "chart", "relIds":
		addOnce(&w.doc.Unread, "a chart, diagram or file embedded in the document")
	case "r":
		p.font = e.find("rPr", "rFonts").attr("ascii")
	}
	if text := textOf(e, p.font); text != "" {
		p.write(m, text)
	}
	m = slices.Concat(m, w.markupOf(e))
	for _, child := range e.Children {
		w.inline(p, child, m)
	}
}

// textOf is what an element shows by itself, apart from its children.
func textOf(e *element, font string) string {
	switch e.XMLName.Local {
	case "t", "delText":
		return symbols(font, e.Text)
	case "sym":
		char, _ := strconv.ParseUint(e.attr("char"), 16, 16) // A bad one is an unknown symbol.
		return symbols(e.attr("font"), string(rune(char)))
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "chr": // It is the sign of a sum or an integral.
		return e.value()
	case "textpath": // It is a watermark.
		return e.attr("string")
	case "checkBox":
		return checkbox(cmp.Or(e.find("checked"), e.find("default")).on())
	case "ddList":
		if entries, i := e.all("listEntry"), number(cmp.Or(e.find("result"), e.find("default")).value(), 0); i >= 0 && i < len(entries) {
			return entries[i].value()
		}
	}
	return ""
}

// symbols translates the common signs of the fonts that draw other things than their letters.
func symbols(font, text string) string {
	var pairs []rune
	switch {
	case font == "Symbol":
		pairs = []rune("£≤³≥¹≠´×¸÷±±°°»≈¥∞®→·•aαbβmμpπDΔWΩ")
	case font == "Wingdings":
		pairs = []rune("þ☒ý☒x☒¨☐o☐ü✓û✗")
	case !strings.Contains(font, "dings"):
		return text
	}
	return strings.Map(func(r rune) rune {
		r &^= 0xF000 // Word may move a font's characters to this private area.
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == r {
				return pair[1]
			}
		}
		if r == ' ' || font == "Symbol" && r < unicode.MaxASCII && !unicode.IsLetter(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// markupOf is what an element does to the text in it: a tracked change, a run's format, or part of a formula.
func (w *wordReader) markupOf(e *element) (m []markup) {
	switch name := e.XMLName.Local; name {
	case "ins", "moveTo":
		return []markup{inserted}
	case "del", "moveFrom":
		return []markup{deleted}
	case "sup", "sub", "num", "den", "d", "rad":
		return []markup{map[string]markup{"sup": raised, "sub": lowered, "num": bracketed, "den": denominator, "d": bracketed, "rad": root}[name]}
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
	switch align := w.property(e, "rPr", "vertAlign").value(); {
	case align == "superscript", number(e.find("rPr", "position").value(), 0) >= 6: // That is in half points.
		m = append(m, raised)
	case align == "subscript":
		m = append(m, lowered)
	}
	return m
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
	p.after += oneLine(name+" "+note.attr("author")) + ": " + oneLine(w.block(note, m)) + "\n\n"
}

// measure adds up the area of a drawing's image. One of unknown size counts as a quarter of a page.
func (w *wordReader) measure(drawing *element) {
	const pageSide = 8_400_000 // A square with this side, in Word's units, is about as large as a page.
	if len(drawing.all("blip"))+len(drawing.all("imagedata")) == 0 {
		return
	}
	addOnce(&w.doc.Skipped, anImage)
	extent := cmp.Or(drawing.find("inline", "extent"), drawing.find("anchor", "extent"))
	area := float64(number(extent.attr("cx"), pageSide/2)) * float64(number(extent.attr("cy"), pageSide/2)) / pageSide / pageSide
	w.pictures, w.largestPicture = w.pictures+area, max(w.largestPicture, area)
}

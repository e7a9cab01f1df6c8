package ingest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"golang.org/x/text/unicode/norm"
)

// lineEndHyphen is how PDFium gives a hyphen together with the line break after it.
const lineEndHyphen = '\x02'

// A pdfPage reads one page.
type pdfPage struct {
	pdfLibrary
	page requests.Page
	form references.FPDF_FORMHANDLE

	glyphs []glyph
	// unread is why the page may say more than its text, and picture is what it shows beside that.
	unread, picture string
}

type box struct{ left, bottom, right, top float32 }

func (b box) height() float32 { return b.top - b.bottom }

// middle is the band of a glyph that a line through it crosses. The boxes of two lines may overlap, but not these.
func (b box) middle() box {
	return box{b.left, b.bottom + 0.35*b.height(), b.right, b.bottom + 0.6*b.height()}
}

// gapAbove is the height of the space between two boxes, or zero if they are on one line.
func (b box) gapAbove(other box) float32 { return max(b.bottom-other.top, other.bottom-b.top, 0) }

// follows reports whether b goes on from the box before it, with no room for a space.
func (b box) follows(before box) bool {
	return b.gapAbove(before) == 0 && b.left > before.left && b.left-before.right < before.height()/8
}

// A glyph is a character, and the fields and comments that stand before it.
type glyph struct {
	box
	char   rune
	struck bool
	notes  string
}

func (p *pdfPage) read() {
	// stampBytes is the most text that scanners and signing services add to a page.
	const stampBytes, minOutlines = 600, 100
	defer func() {
		if recover() != nil {
			p.unread = "damaged or too complex"
		}
	}()
	p.readGlyphs()
	p.readNotes()
	covered, shapes, recognised := p.drawings()
	switch text := p.text(); {
	case strings.Contains(text, "\uFFFD\uFFFD"):
		p.unread = "its font does not say which letters it draws, so it needs OCR"
	case text == "":
		p.unread = "no readable text, so it is blank or a scan that needs OCR"
	case covered > 0.3 && !recognised && float64(len(text)) <= stampBytes*min(covered, 1), shapes >= minOutlines && len(text) <= stampBytes/3:
		p.unread = "a picture with little text, which needs OCR if it is a scan"
	case covered > 0.05:
		p.picture = "an image"
	}
}

func (p *pdfPage) readGlyphs() {
	text := must(p.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})).TextPage
	defer p.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}) //nolint:errcheck // It only frees memory.
	for i := range must(p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})).Count {
		char := rune(must(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})).Unicode)
		if must(p.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: i})).HasUnicodeMapError && char != ' ' {
			char = unicode.ReplacementChar
		}
		at := must(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})).Rect
		if last := len(p.glyphs) - 1; last >= 0 && utf16.IsSurrogate(p.glyphs[last].char) && utf16.IsSurrogate(char) {
			p.glyphs[last].char = utf16.DecodeRune(p.glyphs[last].char, char)
		} else if char != '\r' {
			p.glyphs = append(p.glyphs, glyph{box: box{at.Left, at.Bottom, at.Right, at.Top}, char: char})
		}
	}
	p.glyphs = append(p.glyphs, glyph{char: '\n'})

	// PDFium turns right-to-left words round even if the file has them in reading order already.
	start := 0
	for i, g := range p.glyphs {
		if unicode.In(g.char, unicode.Arabic, unicode.Hebrew, unicode.Mn) && !unicode.IsDigit(g.char) {
			continue
		}
		if word := p.glyphs[start:i]; len(word) > 1 && word[0].left < word[len(word)-1].left && word[0].gapAbove(word[len(word)-1].box) == 0 {
			slices.SortStableFunc(word, func(a, b glyph) int { return cmp.Compare(b.right, a.right) })
		}
		start = i + 1
	}
}

// drawings strikes out the text that a line is drawn through. It returns the share of the page that
// images cover, the number of shapes on it, and whether it has the invisible text that OCR adds.
func (p *pdfPage) drawings() (covered float64, shapes int, recognised bool) {
	var hasImage func(references.FPDF_PAGEOBJECT) bool
	hasImage = func(object references.FPDF_PAGEOBJECT) (found bool) {
		kind := must(p.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type
		switch kind {
		case enums.FPDF_PAGEOBJ_PATH:
			shapes++
		case enums.FPDF_PAGEOBJ_TEXT:
			mode := must(p.FPDFTextObj_GetTextRenderMode(&requests.FPDFTextObj_GetTextRenderMode{PageObject: object})).TextRenderMode
			recognised = recognised || mode == enums.FPDF_TEXTRENDERMODE_INVISIBLE
		case enums.FPDF_PAGEOBJ_FORM:
			for i := range must(p.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count {
				found = hasImage(must(p.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})).PageObject) || found
			}
		}
		return found || kind == enums.FPDF_PAGEOBJ_IMAGE
	}
	size := must(p.GetPageSize(&requests.GetPageSize{Page: p.page}))
	for i := range must(p.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})).Count {
		object, before := must(p.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})).PageObject, shapes
		pictured := hasImage(object)
		if !pictured && shapes != before+1 {
			continue
		}
		bounds := must(p.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
		if at := (box{bounds.Left, bounds.Bottom, bounds.Right, bounds.Top}); pictured {
			covered += float64((at.right-at.left)*at.height()) / (size.Width * size.Height)
		} else if at.height() < 2.5 && at.right-at.left > 2*at.height() {
			middle := (at.bottom + at.top) / 2
			p.strike(box{at.left, middle, at.right, middle})
		}
	}
	return covered, shapes, recognised
}

// strike marks the glyphs whose middles are in an area. An underline passes below those.
func (p *pdfPage) strike(area box) {
	for i := range p.glyphs {
		g := &p.glyphs[i]
		if x := (g.left + g.right) / 2; x > area.left && x < area.right && area.gapAbove(g.middle()) == 0 {
			g.struck = true
		}
	}
}

// text is the page as it is read aloud: a word that a line's end divides is whole, and a ligature is its letters.
func (p *pdfPage) text() string {
	var out writer
	var before glyph
	for i, g := range p.glyphs {
		next, text := p.glyphs[min(i+1, len(p.glyphs)-1)], string(g.char)
		switch {
		case g.char == '\n' && next.follows(before.box) && g.notes == "":
			continue // PDFium breaks a line where text is raised.
		case g.char == lineEndHyphen:
			text = "-"
			if unicode.IsLetter(before.char) && unicode.IsLower(next.char) {
				text = ""
			}
		case unicode.IsSpace(g.char):
			g.struck = before.struck && next.struck
		case unicode.IsControl(g.char), g.char == '\u00AD':
			text = ""
		case unicode.IsDigit(g.char) && unicode.IsDigit(before.char) && g.follows(before.box) &&
			g.bottom > before.bottom+before.height()/5 && g.height() < 0.9*before.height():
			text = "^" + text
		case g.char >= '\uFB00' && g.char <= '\uFEFC', unicode.Is(unicode.Radical, g.char):
			text = norm.NFKC.String(text)
		}
		if g.notes != "" {
			out.write(nil, g.notes)
		}
		if g.struck {
			out.write([]markup{struck}, text)
		} else {
			out.write(nil, text)
		}
		before = g
	}
	return out.text()
}

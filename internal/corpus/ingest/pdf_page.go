package ingest

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// A pdfPage reads one page. Its boxes are turned so that its text is upright.
type pdfPage struct {
	pdfLibrary
	form references.FPDF_FORMHANDLE
	page requests.Page
	turn structs.FPDF_FS_MATRIX

	glyphs glyphs
	images []box
	shapes int
	// unread is why the page may say more than its text.
	unread string
}

func (p *pdfPage) read(file references.FPDF_DOCUMENT, index int) {
	defer func() {
		if recover() != nil {
			p.unread = "damaged or too complex"
		}
	}()
	load := func() {
		p.page.ByReference = &must(p.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: file, Index: index})).Page
	}
	unload := func() { must(p.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: *p.page.ByReference})) }
	load()
	defer unload()
	notes, stamped := p.readNotes()
	if stamped { // This makes the stamps part of the page, from its next load.
		must(p.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: p.page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay}))
		unload()
		load()
	}
	p.turnUpright()
	p.readGlyphs()
	for i := range must(p.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})).Count {
		p.readDrawing(must(p.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})).PageObject, p.turn)
	}
	p.judge()
	p.glyphs.orderRightToLeft()
	p.glyphs.fillBlanks()
	for _, n := range notes {
		if n.strikes {
			p.glyphs.strike(n.transform(p.turn))
		} else {
			p.glyphs.insert(n.text, n.transform(p.turn))
		}
	}
}

// withText calls use with the page's text and the number of characters in it.
func (p *pdfPage) withText(use func(text references.FPDF_TEXTPAGE, count int)) {
	text := must(p.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page})).TextPage
	use(text, must(p.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: text})).Count)
	must(p.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: text}))
}

// turnUpright rotates the page to suit most of its text, because PDFium gives sideways lines in the wrong order.
func (p *pdfPage) turnUpright() {
	var votes [4]int
	p.withText(func(text references.FPDF_TEXTPAGE, count int) {
		for i := 0; i < count; i += 1 + count/50 {
			angle := must(p.FPDFText_GetCharAngle(&requests.FPDFText_GetCharAngle{TextPage: text, Index: i})).CharAngle
			votes[(4-int(angle/(math.Pi/2)+0.5)%4)%4]++
		}
	})
	quarters := slices.Index(votes[:], slices.Max(votes[:]))
	must(p.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: p.page, Rotate: enums.FPDF_PAGE_ROTATION(quarters)}))
	p.turn = []structs.FPDF_FS_MATRIX{{A: 1, D: 1}, {B: -1, C: 1}, {A: -1, D: -1}, {B: 1, C: -1}}[quarters]
}

func (p *pdfPage) readGlyphs() {
	p.withText(func(text references.FPDF_TEXTPAGE, count int) {
		for i := range count {
			char := rune(must(p.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: text, Index: i})).Unicode)
			if must(p.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: text, Index: i})).HasUnicodeMapError && char != ' ' {
				char = unicode.ReplacementChar
			}
			at := must(p.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: text, Index: i})).Rect
			if last := len(p.glyphs) - 1; last >= 0 && utf16.IsSurrogate(p.glyphs[last].char) && utf16.IsSurrogate(char) {
				p.glyphs[last].char = utf16.DecodeRune(p.glyphs[last].char, char)
			} else if char != '\r' {
				p.glyphs = append(p.glyphs, glyph{box: box{at.Left, at.Bottom, at.Right, at.Top}.transform(p.turn), char: char})
			}
		}
	})
	p.glyphs = append(p.glyphs, glyph{char: '\n'})
}

// readDrawing collects the images of an object, and strikes out the text that it draws a line through.
// The matrices lead from its coordinates to the page's, the last one first.
func (p *pdfPage) readDrawing(object references.FPDF_PAGEOBJECT, matrices ...structs.FPDF_FS_MATRIX) {
	bounds := func() box {
		b := must(p.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
		at := box{b.Left, b.Bottom, b.Right, b.Top}
		for _, m := range slices.Backward(matrices) {
			at = at.transform(m)
		}
		return at
	}
	switch must(p.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type {
	case enums.FPDF_PAGEOBJ_IMAGE:
		p.images = append(p.images, bounds())
	case enums.FPDF_PAGEOBJ_PATH:
		p.shapes++
		if at := bounds(); at.height() < 2.5 && at.width() > 2*at.height() {
			p.glyphs.strike(at.inset(0, 0.5))
		}
	case enums.FPDF_PAGEOBJ_FORM:
		matrices = append(matrices, must(p.FPDFPageObj_GetMatrix(&requests.FPDFPageObj_GetMatrix{PageObject: object})).Matrix)
		for i := range must(p.FPDFFormObj_CountObjects(&requests.FPDFFormObj_CountObjects{PageObject: object})).Count {
			p.readDrawing(must(p.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)})).PageObject, matrices...)
		}
	}
}

// judge decides whether the page's text is all that it says.
func (p *pdfPage) judge() {
	// A scanner or a signing service stamps a scan's margins. More text than this within a picture comes
	// from OCR, or has the picture for a background.
	const maxStampChars, minOutlines = 150, 100
	size := must(p.GetPageSize(&requests.GetPageSize{Page: p.page}))
	var pages float64
	var pictured box
	for i, image := range p.images {
		if pages += float64(image.width()*image.height()) / (size.Width * size.Height); i == 0 {
			pictured = image
		}
		pictured = pictured.join(image)
	}
	within := 0
	for _, g := range p.glyphs {
		if pictured.inset(0.12, 0.12).holds(g.box) {
			within++
		}
	}
	switch text := p.glyphs.text(); {
	case strings.Contains(text, "\uFFFD\uFFFD"):
		p.unread = "its font does not say which letters it draws, so it needs OCR"
	case text == "":
		p.unread = "no readable text, so it is blank or a scan that needs OCR"
	case mayBeScan(min(pages, 1), text) && within <= maxStampChars, p.shapes >= minOutlines && len(text) <= maxStampChars:
		p.unread = maybeScanned
	}
}

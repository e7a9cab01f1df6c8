package ingest

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// openForm returns what PDFium needs to tell the values of fields. It insists on these callbacks.
func (lib pdfLibrary) openForm(file references.FPDF_DOCUMENT) references.FPDF_FORMHANDLE {
	return must(lib.FPDFDOC_InitFormFillEnvironment(&requests.FPDFDOC_InitFormFillEnvironment{Document: file, FormFillInfo: structs.FPDF_FORMFILLINFO{
		FFI_Invalidate:         func(references.FPDF_PAGE, float64, float64, float64, float64) {},
		FFI_SetCursor:          func(enums.FXCT) {},
		FFI_SetTimer:           func(int, func(int)) int { return 0 },
		FFI_KillTimer:          func(int) {},
		FFI_GetLocalTime:       func() structs.FPDF_SYSTEMTIME { return structs.FPDF_SYSTEMTIME{} },
		FFI_GetPage:            func(references.FPDF_DOCUMENT, int) *references.FPDF_PAGE { return nil },
		FFI_GetRotation:        func(references.FPDF_PAGE) enums.FPDF_PAGE_ROTATION { return 0 },
		FFI_ExecuteNamedAction: func(string) {},
	}})).FormHandle
}

// readNotes puts the page's fields and comments into its text. A reader sees them, but they are no part of its content.
func (p *pdfPage) readNotes() {
	for i := range must(p.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})).Count {
		a := must(p.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: i})).Annotation
		if must(p.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
			continue
		}
		r := must(p.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect
		at := box{min(r.Left, r.Right), min(r.Bottom, r.Top), max(r.Left, r.Right), max(r.Bottom, r.Top)}
		switch must(p.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
			continue
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			p.readField(a, at)
			continue
		case enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
			p.unread = "a file attached to the page"
		case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
			p.strike(at)
		}
		p.note("comment", p.entry(a, "Contents"), at)
	}
}

func (p *pdfPage) readField(a references.FPDF_ANNOTATION, at box) {
	field, err := p.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: a})
	if err != nil { // The file has no list of its fields, so only the widget has the value.
		p.note("field", p.entry(a, "V"), at)
		return
	}
	name := must(p.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: a})).FormFieldName
	value := must(p.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: a})).FormFieldValue
	switch field.FormFieldType {
	case enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		name, value = "", "" // These are the group's, and the name is often that of its first button.
		fallthrough
	case enums.FPDF_FORMFIELD_TYPE_CHECKBOX:
		value = checkbox(cmp.Or(p.entry(a, "AS"), value, "Off") != "Off")
	case enums.FPDF_FORMFIELD_TYPE_COMBOBOX, enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		var chosen []string // A reader sees the labels, and the value may be a code.
		for i := range must(p.FPDFAnnot_GetOptionCount(&requests.FPDFAnnot_GetOptionCount{FormHandle: p.form, Annotation: a})).OptionCount {
			if must(p.FPDFAnnot_IsOptionSelected(&requests.FPDFAnnot_IsOptionSelected{FormHandle: p.form, Annotation: a, Index: i})).IsOptionSelected {
				chosen = append(chosen, must(p.FPDFAnnot_GetOptionLabel(&requests.FPDFAnnot_GetOptionLabel{FormHandle: p.form, Annotation: a, Index: i})).OptionLabel)
			}
		}
		value = cmp.Or(strings.Join(chosen, ", "), value)
	}
	p.note(oneLine("field "+name), value, at)
}

func (p *pdfPage) entry(a references.FPDF_ANNOTATION, key string) string {
	return must(p.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

// note writes a value beside the nearest word, or after that word's line if the value is not on it.
func (p *pdfPage) note(label, value string, at box) {
	if value = oneLine(value); value == "" {
		return
	}
	i, least := 0, float32(math.MaxFloat32)
	for j, g := range p.glyphs {
		if distance := 10*g.middle().gapAbove(at) + max(g.left-at.right, at.left-g.right, 0); !unicode.IsSpace(g.char) && distance <= least {
			i, least = j, distance
		}
	}
	note, apart := "["+label+": "+value+"]", p.glyphs[i].middle().gapAbove(at) > 0
	if !apart && p.glyphs[i].left >= at.right {
		p.glyphs[i].notes += note + " "
		return
	}
	for p.glyphs[i].char != '\n' && (apart || p.glyphs[i].char != ' ') {
		i++
	}
	p.glyphs[i].notes += " " + note
}

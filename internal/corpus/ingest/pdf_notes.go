package ingest

import (
	"cmp"
	"strings"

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

// A note is the text of a field or a comment, or else an area that is struck out.
type note struct {
	box
	text    string
	strikes bool
}

// readNotes returns what a reader sees on the page that is no part of its content. Only PDFium can tell
// the text of a stamp, so it hides every annotation but those, and says whether there are any.
func (p *pdfPage) readNotes() (notes []note, stamped bool) {
	for i := range must(p.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: p.page})).Count {
		a := must(p.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: p.page, Index: i})).Annotation
		if must(p.FPDFAnnot_GetFlags(&requests.FPDFAnnot_GetFlags{Annotation: a})).Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0 {
			continue
		}
		r := must(p.FPDFAnnot_GetRect(&requests.FPDFAnnot_GetRect{Annotation: a})).Rect
		at, label, value := box{r.Left, r.Bottom, r.Right, r.Top}, "comment", p.entry(a, "Contents")
		kind := must(p.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: a})).Subtype
		switch kind {
		case enums.FPDF_ANNOT_SUBTYPE_LINK, enums.FPDF_ANNOT_SUBTYPE_POPUP:
			value = ""
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			label, value = p.readField(a)
		case enums.FPDF_ANNOT_SUBTYPE_STAMP:
			label, value, stamped = "stamp", cmp.Or(value, p.entry(a, "Name")), true
		case enums.FPDF_ANNOT_SUBTYPE_FILEATTACHMENT:
			p.unread = "a file attached to the page"
		case enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT:
			lines := must(p.FPDFAnnot_CountAttachmentPoints(&requests.FPDFAnnot_CountAttachmentPoints{Annotation: a})).Count
			for line := range lines {
				q := must(p.FPDFAnnot_GetAttachmentPoints(&requests.FPDFAnnot_GetAttachmentPoints{Annotation: a, Index: line})).QuadPoints
				notes = append(notes, note{box: box{min(q.X1, q.X3, q.X4), min(q.Y1, q.Y3, q.Y4), max(q.X1, q.X3, q.X4), max(q.Y1, q.Y3, q.Y4)}, strikes: true})
			}
			if lines == 0 {
				notes = append(notes, note{box: at, strikes: true})
			}
		}
		if value = oneLine(value); value != "" {
			notes = append(notes, note{box: at, text: "[" + oneLine(label) + ": " + value + "]"})
		}
		if kind != enums.FPDF_ANNOT_SUBTYPE_STAMP {
			must(p.FPDFAnnot_SetFlags(&requests.FPDFAnnot_SetFlags{Annotation: a, Flags: enums.FPDF_ANNOT_FLAG_HIDDEN}))
		}
	}
	return notes, stamped
}

func (p *pdfPage) readField(a references.FPDF_ANNOTATION) (label, value string) {
	field, err := p.FPDFAnnot_GetFormFieldType(&requests.FPDFAnnot_GetFormFieldType{FormHandle: p.form, Annotation: a})
	if err != nil { // The file has no list of its fields, so only the widget has the value.
		return "field", p.entry(a, "V")
	}
	name := must(p.FPDFAnnot_GetFormFieldName(&requests.FPDFAnnot_GetFormFieldName{FormHandle: p.form, Annotation: a})).FormFieldName
	value = must(p.FPDFAnnot_GetFormFieldValue(&requests.FPDFAnnot_GetFormFieldValue{FormHandle: p.form, Annotation: a})).FormFieldValue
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
	return "field " + name, value
}

func (p *pdfPage) entry(a references.FPDF_ANNOTATION, key string) string {
	return must(p.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key})).Value
}

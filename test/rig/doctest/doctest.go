// Package doctest makes PDF and Word files for tests.
package doctest

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
)

// Scan is the content of a page that an image fills.
const Scan = "q 600 0 0 800 0 0 cm /Image Do Q "

// Lines is the content of a page that has these lines of text, 14 points apart from a height of 700 down.
func Lines(lines ...string) string {
	return "BT /Latin 10 Tf 14 TL 50 714 Td (" + strings.Join(lines, ") ' (") + ") ' ET "
}

// A PDF has a page for each content. They may use the fonts Latin, Wide, Japanese and Mute, and the image Image.
type PDF struct {
	Title string
	Pages []string
	// Annotations are the entries of dictionaries on the first page. Those of widgets are the form's fields.
	// Object 5 is an appearance for them: the word VOID, struck out.
	Annotations []string
	// Catalog and Trailer are further entries of those dictionaries.
	Catalog, Trailer string
}

// Pages returns a PDF with these contents.
func Pages(contents ...string) []byte { return PDF{Pages: contents}.Bytes() }

// Bytes returns the file.
func (p PDF) Bytes() []byte {
	objects := []string{
		"", "",
		stream("", "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /X def "+
			"1 begincodespacerange <0000> <FFFF> endcodespacerange 3 beginbfchar <0001> <FB01> <0002> <2F08> <0003> <D840DC0B> endbfchar "+
			"2 beginbfrange <0010> <002F> <0430> <0040> <005A> <05D0> endbfrange "+
			"endcmap CMapName currentdict /CMap defineresource pop end end"),
		stream("/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8", "x"),
		stream("/Subtype /Form /BBox [0 0 100 20] /Resources <</Font <</F <</Subtype /Type1 /BaseFont /Helvetica>>>>>>",
			"BT /F 10 Tf 0 5 Td (VOID) Tj ET 0 8 m 30 8 l S 0 0 100 20 re S"),
	}
	add := func(object string) string {
		objects = append(objects, object)
		return fmt.Sprintf("%d 0 R ", len(objects))
	}
	if p.Title != "" {
		p.Trailer += "/Info " + add("<</Title ("+p.Title+")>>")
	}
	var annotations, kids string
	for _, entries := range p.Annotations {
		annotations += add("<</Type /Annot " + entries + ">>")
	}
	objects[0] = "<</Type /Catalog /Pages 2 0 R /AcroForm <</Fields [" + annotations + "]>> " + p.Catalog + ">>"
	for _, content := range p.Pages {
		kids += add("<</Type /Page /Parent 2 0 R /Annots [" + annotations + "] /Contents " + add(stream("", content)) + ">>")
		annotations = ""
	}
	const wide = "/Subtype /Type0 /BaseFont /X /DescendantFonts [<</Subtype /CIDFontType2 /BaseFont /X /DW 600 %s>>] "
	objects[1] = fmt.Sprintf(`<</Type /Pages /Count %d /Kids [%s] /Rotate 000 /MediaBox [0 0 600 800] /Resources <</XObject <</Image 4 0 R>> /Font <<
		/Latin <</Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>>
		/Wide <</Type /Font `+wide+`/Encoding /Identity-H /ToUnicode 3 0 R>>
		/Japanese <</Type /Font `+wide+`/Encoding /90ms-RKSJ-H>>
		/Mute <</Type /Font `+wide+`/Encoding /Identity-H>> >> >> >>`,
		len(p.Pages), kids, "", "/CIDSystemInfo <</Registry (Adobe) /Ordering (Japan1) /Supplement 2>>", "")

	file, table := []byte("%PDF-1.4\n"), []byte{}
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d /Root 1 0 R %[3]s>>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, table, p.Trailer, len(file))
}

func stream(entries, content string) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // The level is valid, and a buffer takes everything.
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return fmt.Sprintf("<<%s /Filter /FlateDecode /Length %d>>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

// Word returns a DOCX. Its other parts are given by name, such as "styles", without their root elements.
func Word(body string, parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	add := func(name, content string) {
		w, _ := archive.Create("word/" + name + ".xml") // A buffer takes everything.
		fmt.Fprintf(w, `<?xml version="1.0"?><w:%s xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">%s</w:%[1]s>`, name, content)
	}
	add("document", "<w:body>"+body+"</w:body>")
	for name, content := range parts {
		add(name, content)
	}
	_ = archive.Close()
	return file.Bytes()
}

// Run is a Word run with this text.
func Run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

// Paragraph is a Word paragraph with these properties and this text.
func Paragraph(properties, text string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + Run(text) + "</w:p>"
}

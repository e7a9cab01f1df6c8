package ingest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
)

// assemble numbers the objects from 1. The first is the catalog.
func assemble(trailer string, objects ...string) []byte {
	file, table := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d /Root 1 0 R %[3]s>>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, table, trailer, len(file))
}

func stream(keys, content string) string {
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed) // a valid level, and a buffer takes all
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return fmt.Sprintf("<<%s /Filter /FlateDecode /Length %d>>\nstream\n%s\nendstream", keys, packed.Len(), &packed)
}

// pdfOf has a page for each content. They may use the fonts Latin, Wide and Mute, and the forms Note and Self.
func pdfOf(trailer string, contents ...string) []byte {
	objects := []string{
		"<</Type /Catalog /Pages 2 0 R>>",
		"",
		stream("", "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /X def "+
			"1 begincodespacerange <0000> <FFFF> endcodespacerange 2 beginbfchar <0001> <FB01> <0002> <2F08> endbfchar "+
			"2 beginbfrange <0010> <002F> <0430> <0030> <0031> [<4E2D> <6587>] endbfrange "+
			"endcmap CMapName currentdict /CMap defineresource pop end end"),
		stream("/Subtype /Form", "BT /Latin 10 Tf 0 100 Td (In a form.) Tj ET"),
		stream("/Subtype /Form", "/Self Do"),
	}
	var kids strings.Builder
	for _, content := range contents {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type /Page /Parent 2 0 R /Contents %d 0 R>>", len(objects)+2), stream("", content))
	}
	objects[1] = "<</Type /Pages /Kids [" + kids.String() + `] /Resources <</XObject <</Note 4 0 R /Self 5 0 R>> /Font <<
		/Latin <</Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding>>
		/Wide <</Subtype /Type0 /Encoding /Identity-H /ToUnicode 3 0 R /DescendantFonts [<</W [1 [600] 16 47 500]>>]>>
		/Mute <</Subtype /Type0 /Encoding /Identity-H>> >> >> >>`
	return assemble(trailer, objects...)
}

func TestAPDFKeepsItsWordsLinesAndPages(t *testing.T) {
	t.Parallel()
	text, err := File("upload", "", pdfOf("/Info <</Title (Terms)>>",
		`BT /Latin 10 Tf 12 TL 0 700 Td [(Re) 20 (funds) -300 (take)] TJ 90 0 Td (a week.) Tj (Caf\351) ' 0 -30 Td (Next.) Tj ET`,
		"",
		"BT /Wide 10 Tf <0014> Tj 5 0 Td <0010> Tj 8 0 Td <003000310002> Tj 33 0 Td <0001> Tj ET /Note Do",
	))
	require.NoError(t, err)
	assert.Equal(t, "Terms", text.Title)
	assert.Equal(t, []corpus.Chunk{
		{Page: 1, Line: 1, Text: "Refunds take a week.\nCafé\n\nNext."},
		{Page: 3, Line: 6, Text: "да 中文人 fi\n\nIn a form."},
	}, text.Chunks)
}

func TestAPDFThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	const hello = "BT /Latin 10 Tf (Hello) Tj ET"
	key := strings.Repeat("k", 32)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"scanned":         {pdfOf("", "q 600 0 0 800 0 0 cm /Image Do Q"), "scanned"},
		"password":        {pdfOf("/ID [(a)] /Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O ("+key+") /U ("+key+")>>", hello), "encrypted"},
		"unmapped font":   {pdfOf("", "BT /Mute 10 Tf <00010002> Tj ET"), "which letters"},
		"cut short":       {pdfOf("", hello)[:300], "damaged"},
		"parser panics":   {pdfOf("", hello+" )"), "damaged"},
		"image eats text": {pdfOf("", hello+" BI /W 1 ID ( EI "+hello), "damaged"},
		"form in itself":  {pdfOf("", "/Self Do"), "damaged"},
		"pages in a ring": {assemble("", "<</Pages 2 0 R>>", "<</Kids [2 0 R]>>"), "damaged"},
		"endless table":   {bytes.Replace(pdfOf("", hello), []byte("xref\n0 "), []byte("xref\n9000000000 "), 1), "damaged"},
		"bomb":            {pdfOf("", strings.Repeat(" ", maxStreamBytes+1)), "unpacks to more than"},
		"too much text":   {pdfOf("", "BT /Latin 10 Tf ("+strings.Repeat("x", corpus.MaxTextBytes+1)+") Tj ET"), ErrTooLarge.Error()},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := File("a.pdf", "", c.data)
			require.ErrorContains(t, err, c.want)
			require.NotErrorIs(t, err, corpus.ErrUnavailable)
		})
	}
}

func TestAPDFThatLoopsTheParserIsGivenUp(t *testing.T) {
	t.Parallel()
	_, err := readPDF(pdfOf("", "BT <00"), 500*time.Millisecond)
	require.ErrorContains(t, err, "could not be read within")
}

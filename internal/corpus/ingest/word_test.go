package ingest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/test/rig/doctest"
)

func listed(list, level int, text string) string {
	return doctest.Paragraph(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list), text)
}

func level(i, start int, format, text string) string {
	return fmt.Sprintf(`<w:lvl w:ilvl="%d"><w:start w:val="%d"/><w:numFmt w:val=%q/><w:lvlText w:val=%q/></w:lvl>`, i, start, format, text)
}

func paragraphs(doc Document) []string { return strings.Split(strings.TrimSpace(doc.Text), "\n\n") }

func TestAWordFileHasTheHeadingsAndNumbersThatWordShows(t *testing.T) {
	t.Parallel()
	article := func(text string) string { return doctest.Paragraph(`<w:pStyle w:val="Artikel"/>`, text) }
	doc := read(t, "upload", doctest.Word(
		article("Fees")+listed(1, 1, "Pay.")+listed(1, 2, "Soon.")+listed(1, 2, "In full.")+listed(2, 0, "Aside.")+
			`<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr><w:rPr><w:del/></w:rPr></w:pPr><w:del><w:r><w:delText>Gone.</w:delText></w:r></w:del></w:p>`+
			listed(1, 1, "Late.")+listed(1, 2, "Interest.")+article("Term")+listed(1, 1, "A year.")+listed(0, 0, "Plain.")+
			listed(3, 0, "Annex.")+listed(3, 0, "Next."),
		map[string]string{
			"styles": `<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>` +
				`<w:style w:styleId="Artikel"><w:basedOn w:val="berschrift1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>`,
			"numbering": `<w:abstractNum w:abstractNumId="5">` + level(0, 7, "decimal", "Article %1") + level(1, 1, "decimal", "%1.%2") +
				level(2, 1, "lowerRoman", "(%3)") + `</w:abstractNum><w:abstractNum w:abstractNumId="6">` + level(0, 1, "bullet", "o") + `</w:abstractNum>` +
				`<w:num w:numId="1"><w:abstractNumId w:val="5"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="6"/></w:num>` +
				`<w:num w:numId="3"><w:abstractNumId w:val="5"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>`,
		}))

	assert.Equal(t, []string{
		"# Article 7 Fees", "7.1 Pay.", "(i) Soon.", "(ii) In full.", "- Aside.", "[deleted: Gone.]", "7.2 Late.", "(i) Interest.",
		"# Article 8 Term", "8.1 A year.", "Plain.", "Article 1 Annex.", "Article 2 Next.",
	}, paragraphs(doc))
	text, err := doc.Split()
	require.NoError(t, err)
	assert.Equal(t, "Article 8 Term", text.Chunks[1].Heading)
}

func TestAWordFileKeepsItsChangesNotesAndTables(t *testing.T) {
	t.Parallel()
	run := doctest.Run
	cell := func(properties, text string) string {
		return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + doctest.Paragraph("", text) + "</w:tc>"
	}
	box := "<w:txbxContent>" + doctest.Paragraph("", "In a box.") + "</w:txbxContent>"
	doc := read(t, "a.docx", doctest.Word(
		"<w:p>"+run("The fee is ")+"<w:del><w:r><w:delText>5</w:delText></w:r><w:r><w:delText>00</w:delText></w:r></w:del><w:ins>"+run("900")+"</w:ins>"+
			`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:footnoteReference w:id="9"/></w:r>`+run(" of 10")+
			`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r><w:r><w:commentReference w:id="9"/></w:r></w:p>`+
			`<w:sdt><w:sdtContent><w:p><w:r><w:instrText>REF x</w:instrText></w:r><w:hyperlink>`+run("Clause 3")+`</w:hyperlink>`+
			`<w:r><w:rPr><w:strike/></w:rPr><w:t>not</w:t></w:r><w:r><w:rPr><w:vanish/><w:strike w:val="0"/></w:rPr><w:t>draft</w:t></w:r>`+
			`<w:r><AlternateContent><Choice>`+box+`</Choice><Fallback>`+box+`</Fallback></AlternateContent>`+picture(500_000)+`<OLEObject/></w:r></w:p></w:sdtContent></w:sdt>`+
			"<w:tbl><w:tr>"+cell(`<w:gridSpan w:val="2"/>`, "Staff")+cell(`<w:vMerge w:val="restart"/>`, "no")+"</w:tr>"+
			"<w:tr>"+cell("", "Read")+cell("", "")+cell("<w:vMerge/>", "")+"</w:tr></w:tbl>",
		map[string]string{
			"footnotes": `<w:footnote w:id="9">` + doctest.Paragraph("", "Without tax.") + "</w:footnote>",
			"comments":  `<w:comment w:id="9" w:author="Buyer">` + doctest.Paragraph("", "Too high.") + "</w:comment>",
			"header1":   doctest.Paragraph("", "Draft"), "header2": doctest.Paragraph("", "Draft"),
		}))

	assert.Equal(t, []string{
		"The fee is [deleted: 500][inserted: 900][footnote 1] of 10<sup>6</sup>[comment 1]", "[footnote 1]: Without tax.", "[comment 1] Buyer: Too high.",
		"Clause 3[struck out: not][hidden: draft]", "In a box.", "| Staff | Staff | no |\n| Read |  | no |", "[header: Draft]",
	}, paragraphs(doc))
	assert.Equal(t, []string{"a chart, diagram or file embedded in the document"}, doc.Unread)
	assert.Equal(t, []string{"an image"}, doc.Skipped)
}

func TestAFormulaKeepsItsStructure(t *testing.T) {
	t.Parallel()
	run := doctest.Run
	doc := read(t, "a.docx", doctest.Word("<w:p><f><num><rad>"+run("a")+"</rad></num><den>"+run("b")+"<sup>"+run("2")+"</sup></den></f></w:p>", nil))
	assert.Equal(t, []string{"(√(a))/(b<sup>2</sup>)"}, paragraphs(doc))
}

func picture(side int) string {
	return fmt.Sprintf(`<drawing><inline><extent cx="%d" cy="%[1]d"/><blip/></inline></drawing>`, side)
}

func TestScansInAWordFileAreUnread(t *testing.T) {
	t.Parallel()
	long := doctest.Paragraph("", strings.Repeat("A clause. ", 2000))
	for _, body := range []string{
		long + "<w:p>" + picture(7_000_000) + "</w:p>",
		doctest.Paragraph("", "Contract") + strings.Repeat("<w:p>"+picture(3_000_000)+"</w:p>", 4),
		"<w:p><pict><imagedata/></pict></w:p>",
	} {
		assert.Equal(t, []string{maybeScanned}, read(t, "a.docx", doctest.Word(body, nil)).Unread)
	}
	letterhead := map[string]string{"header1": "<w:p>" + picture(8_000_000) + "</w:p>"}
	assert.Empty(t, read(t, "a.docx", doctest.Word(long+"<w:p>"+picture(3_000_000)+"</w:p>", letterhead)).Unread)
}

func TestWhatWordShowsWithoutTextIsKept(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]string{
		`<w:p><w:r><ddList><result w:val="1"/><listEntry w:val="England"/><listEntry w:val="Texas"/></ddList></w:r></w:p>`: "Texas",
		`<w:p><w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r><w:r><w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>5 m</w:t></w:r>` +
			doctest.Run("g") + `<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Webdings" w:char="F041"/></w:r></w:p>`: "≤5 μg☒\uFFFD",
		`<w:p><w:r><pict><textpath string="DRAFT"/></pict></w:r></w:p>`:                                                       "DRAFT",
		`<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>` + doctest.Paragraph("", "# of fees") + `</w:tc><w:tc/></w:tr></w:tbl>`: "| [deleted: # of fees] |  |",
		doctest.Paragraph(`<w:pStyle w:val="Sub"/>`, "By its style."):                                                         "1.а) By its style.",
	} {
		assert.Equal(t, []string{want}, paragraphs(read(t, "a.docx", doctest.Word(content, map[string]string{
			"styles": `<w:style w:styleId="Sub"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>`,
			"numbering": `<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num><w:abstractNum w:abstractNumId="1">` + level(0, 1, "decimal", "%1.") +
				strings.Replace(level(1, 1, "russianLower", "%1.%2)"), "><", `><w:pStyle w:val="Sub"/><`, 1) + "</w:abstractNum>",
		}))))
	}
}

func TestAnArchiveThatExpandsPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	_, err := chunks(t, "a.docx", doctest.Word(strings.Repeat(doctest.Paragraph("", strings.Repeat("x", 1<<20)), corpus.MaxTextBytes>>20+1), nil))
	require.ErrorIs(t, err, ErrTooLarge)

	claiming := func(size uint64) []byte {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		const content = "<document><body><p><t>More than it claims.</t></p></body></document>"
		part, err := archive.CreateRaw(&zip.FileHeader{Name: "word/document.xml", CompressedSize64: uint64(len(content)), UncompressedSize64: size})
		require.NoError(t, err)
		fmt.Fprint(part, content)
		require.NoError(t, archive.Close())
		return file.Bytes()
	}
	_, err = chunks(t, "a.docx", claiming(10<<30))
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = chunks(t, "a.docx", claiming(10))
	require.ErrorContains(t, err, "damaged")
}

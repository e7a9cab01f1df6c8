package ingest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/test/rig/doctest"
)

func TestAPDFKeepsItsWordsLinesAndPages(t *testing.T) {
	t.Parallel()
	doc := read(t, "upload", doctest.PDF{Title: "Terms", Pages: []string{
		`BT /Latin 10 Tf 12 TL 0 700 Td [(Re) 20 (funds) -300 (take)] TJ 90 0 Td (a week.) Tj (Caf\351) ' ET`,
		"",
		doctest.Lines("Last."),
	}}.Bytes())

	text, err := doc.Split()
	require.NoError(t, err)
	assert.Equal(t, "Terms", text.Title)
	assert.Equal(t, []corpus.Chunk{{Page: 1, Line: 1, Text: "Refunds take a week.\nCafé"}, {Page: 3, Line: 4, Text: "Last."}}, text.Chunks)
	last := strings.Index(doc.Text, "Last.")
	assert.Equal(t, []int{0, last, last}, doc.Pages())
}

func TestAPDFGivesTheTextThatAReaderSees(t *testing.T) {
	t.Parallel()
	for want, content := range map[string]string{
		"No indemnification for Rolls-Royce in 2024-2025.": doctest.Lines("No indemnifi-", "cation for Rolls-", "Royce in 2024-2025."),
		"даfi人𠀋":                         "BT /Wide 10 Tf 50 700 Td <00140010000100020003> Tj ET",
		"אבג":                            "BT /Wide 10 Tf 50 700 Td <004200410040> Tj ET",
		"契約":                             "BT /Japanese 10 Tf 50 700 Td <8C5F96F1> Tj ET",
		"10^6 or 106":                    "BT /Latin 10 Tf 50 700 Td (10) Tj /Latin 7 Tf 4 Ts (6) Tj /Latin 10 Tf 0 Ts ( or 106) Tj ET",
		"[struck out: 500 or]900 euros":  doctest.Lines("500 or900 euros") + "50 703 m 78.4 703 l S 78.4 698.5 40 0.5 re f",
		"Under a logo.":                  "q 40 0 0 40 50 750 cm BI /W 1 /H 1 /BPC 8 /CS /G ID ( EI Q " + doctest.Lines("Under a logo."),
		"Clause 5.^3 and 10^-6":          "BT /Latin 10 Tf 50 700 Td (Clause 5.) Tj /Latin 7 Tf 4 Ts (3) Tj /Latin 10 Tf 0 Ts ( and 10) Tj /Latin 7 Tf 4 Ts (-6) Tj ET",
		"The fee is 5000 euros. Signed.": doctest.Lines("The fee is            euros.", "Signed.") + "BT /Latin 10 Tf 98 700 Td (5000) Tj ET",
		"Left one. Left two. Right one. Right two.": doctest.Lines("Left one.", "Left two.") + "1 0 0 1 200 0 cm " + doctest.Lines("Right one.", "Right two."),
	} {
		doc := read(t, "a.pdf", doctest.Pages(content))
		assert.Equal(t, want, oneLine(doc.Text))
		assert.Empty(t, doc.Unread, want)
	}
}

func TestSidewaysTextIsReadInOrder(t *testing.T) {
	t.Parallel()
	content := doctest.Lines("The buyer is liable", "for nothing.", "Signed.") + "50 703 m 67.5 703 l S"
	for _, turn := range []string{"1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 600 800", "0 -1 1 0 -300 600"} {
		for _, rotate := range []int{0, 90, 180, 270} {
			file := bytes.Replace(doctest.Pages(turn+" cm "+content), []byte("/Rotate 000"), fmt.Appendf(nil, "/Rotate %03d", rotate), 1)
			assert.Equal(t, "[struck out: The] buyer is liable for nothing. Signed.", oneLine(read(t, "a.pdf", file).Text), "%s, %d", turn, rotate)
		}
	}
}

func TestAStampAndAStrikeOverTwoLinesAreRead(t *testing.T) {
	t.Parallel()
	doc := read(t, "a.pdf", doctest.PDF{Pages: []string{doctest.Lines("000 111", "222 333")}, Annotations: []string{
		"/Subtype /StrikeOut /Rect [50 684 90 709] /QuadPoints [69 709 90 709 69 698 90 698 50 695 67 695 50 684 67 684]",
		"/Subtype /Stamp /Rect [50 100 150 120] /AP <</N 5 0 R>>",
		"/Subtype /Widget /FT /Tx /T (state) /V (Once) /Rect [150 698 300 710] /AP <</N 5 0 R>>",
	}}.Bytes())
	assert.Equal(t, "000 [struck out: 111] [field state: Once] [struck out: 222] 333 [struck out: VOID]", oneLine(doc.Text))
}

func TestDamageWithinAPageIsNotPassedOver(t *testing.T) {
	t.Parallel()
	file := contract(1)
	file[bytes.LastIndex(file, []byte("endstream"))-20] ^= 0xFF
	assert.Contains(t, read(t, "a.pdf", file).Unread, "a damaged part of the file, which may be text of any page")
}

func TestFieldsAndCommentsStandWhereTheyAreSeen(t *testing.T) {
	t.Parallel()
	doc := read(t, "a.pdf", doctest.PDF{
		Pages: []string{doctest.Lines("Cap in euros:", "Renews itself", "Law:", "No refunds.", "The end.")},
		Annotations: []string{
			"/Subtype /Widget /FT /Tx /T (cap) /V (250000) /Rect [150 698 300 710]",
			"/Subtype /Widget /FT /Btn /T (renews) /V /Yes /AS /Yes /AP <</N <</Yes 3 0 R>>>> /Rect [30 685 40 695]",
			"/Subtype /Widget /FT /Ch /Ff 131072 /T (law) /Opt [[(1) (German)] [(2) (French)]] /V (2) /Rect [150 671 300 681]",
			"/Subtype /StrikeOut /Contents (Not agreed) /Rect [49 657 110 667]",
			"/Subtype /Widget /FT /Tx /T (secret) /V (unseen) /F 2 /Rect [150 640 300 650]",
		},
	}.Bytes())

	assert.Equal(t, "Cap in euros: [field cap: 250000]\n[field renews: ☒] Renews itself\nLaw: [field law: French]\n"+
		"[struck out: No refunds.] [comment: Not agreed]\nThe end.\n\n", doc.Text)
}

func TestEachPageThatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	full := doctest.Lines(slices.Repeat([]string{"A page that is full of the words of a contract."}, 20)...)
	doc := read(t, "a.pdf", doctest.PDF{
		Catalog: "/Names <</EmbeddedFiles <</Names [(annex) <</F (annex.pdf)>>]>>>>",
		Pages: []string{
			full, doctest.Scan, doctest.Scan, doctest.Scan + full,
			doctest.Scan + "1 0 0 1 0 80 cm " + doctest.Lines(slices.Repeat([]string{strings.Repeat("Filed as 1234. ", 10)}, 5)...),
			"q 600 0 0 400 0 0 cm /Image Do Q " + doctest.Lines("The schedule is below."),
			"BT /Mute 10 Tf 50 700 Td <002400250026> Tj ET " + full,
			strings.Repeat("10 10 m 20 20 l 30 10 l f ", 300) + doctest.Lines("7"),
		},
	}.Bytes())

	assert.Equal(t, []string{
		"a file embedded in the PDF",
		"pages 2 to 3: no readable text, so it is blank or a scan that needs OCR",
		"pages 5 to 6: a picture with little text, which needs OCR if it is a scan",
		"page 7: its font does not say which letters it draws, so it needs OCR",
		"page 8: a picture with little text, which needs OCR if it is a scan",
	}, doc.Unread)
	assert.Equal(t, []string{"page 4: an image"}, doc.Skipped)
}

func TestAPDFThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	hello, key := doctest.Lines("Hello"), strings.Repeat("k", 32)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"scanned":   {doctest.Pages(doctest.Scan), "page 1: no readable text"},
		"password":  {doctest.PDF{Pages: []string{hello}, Trailer: "/ID [(a)] /Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O (" + key + ") /U (" + key + ")>>"}.Bytes(), "encrypted"},
		"cut short": {doctest.Pages(hello)[:40], "damaged"},
		"bomb":      {doctest.Pages(strings.Repeat(" ", readMemory) + hello), "too complex"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := chunks(t, "a.pdf", c.data)
			require.ErrorContains(t, err, c.want)
			require.NotErrorIs(t, err, corpus.ErrUnavailable)
		})
	}
}

func TestReadingIsGivenUpAtItsLimitOrWithItsCaller(t *testing.T) {
	t.Parallel()
	_, err := readInChild(t.Context(), pdfFormat, contract(300), time.Millisecond)
	require.ErrorContains(t, err, "could not be read within")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = readInChild(ctx, pdfFormat, contract(1), readTime)
	require.ErrorIs(t, err, context.Canceled)
}

func TestPDFiumStartsWhereItsCacheCannotBeWritten(t *testing.T) {
	t.Parallel()
	notAFolder := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(notAFolder, nil, 0o600))
	library, err := startPDFium(notAFolder)
	require.NoError(t, err)
	doc, err := library.parse(doctest.Pages(doctest.Lines("Hello")))
	require.NoError(t, err)
	assert.Equal(t, "Hello\n\n", doc.Text)
}

// contract has 45 lines of about 80 characters on each page.
func contract(pages int) []byte {
	line := "The supplier shall keep the records of each order for seven years after delivery."
	return doctest.Pages(slices.Repeat([]string{doctest.Lines(slices.Repeat([]string{line}, 45)...)}, pages)...)
}

func BenchmarkPDF(b *testing.B) {
	read(b, "a.pdf", contract(1)) // This fills the cache.
	for _, pages := range []int{1, 30, 300, 1000} {
		data := contract(pages)
		b.Run(fmt.Sprint(pages, "pages"), func(b *testing.B) {
			for b.Loop() {
				require.Len(b, read(b, "a.pdf", data).Pages(), pages)
			}
		})
	}
}

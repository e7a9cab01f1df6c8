package ingest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
)

func TestAPageKeepsWhatItsReaderSees(t *testing.T) {
	t.Parallel()
	doc, err := Read(t.Context(), File{Name: "page", ContentType: "text/html; charset=utf-8", Data: []byte(`<!doctype html><title>Q&amp;A</title>
		<style>p { color: red }</style><script>if (a < b) alert("<p>")</script>
		<h1>The <em>rule</em>book</h1><svg><title>icon</title><svg></svg>art</svg>
		<p>One
		   <a href="/x">line</a>. Two <!-- note --> <b>bold</b>er back&shy;ups
		<h2>Цены</h2><pre>
# code
  <i>x</i> &lt; 1</pre>`)})
	require.NoError(t, err)
	text, err := doc.Split()
	require.NoError(t, err)
	assert.Equal(t, "Q&A", text.Title)
	assert.Equal(t, []corpus.Chunk{
		{Line: 1, Heading: "The rulebook", Text: "# The rulebook\n\nOne line. Two bolder backups"},
		{Line: 5, Heading: "The rulebook > Цены", Text: "## Цены\n\n```\n# code\n  x < 1\n```"},
	}, text.Chunks)
}

func TestAPageKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	for page, want := range map[string]string{
		`<ol start=7><li>Pay<li><li value=10>Cap<ol type=a><li>One<li>Two</ol></ol>`:                              "7. Pay\n8. \n10. Cap\n   a. One\n   b. Two",
		`<ol reversed type=I start=4><li>Four<li>Three</ol>`:                                                      "IV. Four\nIII. Three",
		`<del>500</del><ins>900</ins>, 10<sup>6</sup>, H<sub>2</sub>O`:                                            "[deleted: 500][inserted: 900], 10<sup>6</sup>, H<sub>2</sub>O",
		`<span style="text-decoration:line-through">5</span>9 <code><s>a</s></code>`:                              "[deleted: 5]9 `[deleted: a]`",
		`a &lt; b &amp;&amp; *c* &amp;lt; d_e`:                                                                    "a < b && *c* &lt; d_e",
		`<input type=checkbox checked>Renews, cap<input value=9><img alt=Seal>`:                                   "☒ Renews, cap 9 [image: Seal]",
		`<table><tr><td colspan=2>A<td rowspan=2>B<td>C<tr><td>D<td>E|e<td>F`:                                     "| A | A | B | C |\n| D | E\\|e | B | F |",
		`<table><thead><tr><th rowspan=2>A<th>B<tbody><tr><td><td><ul><li>C<li>D`:                                 "| A | B |\n|  | - C <br> - D |",
		`<b><table><tr><td>1<td>2</table></b>`:                                                                    "| 1 | 2 |",
		`<table><tr><td><h1>Terms</h1><p>Pay.</table>`:                                                            "# Terms\nPay.",
		`<table><tr><td><p># of units<p>sold<td>Price<tr style="text-decoration:line-through"><td>1<td>2</table>`: "| # of units <br> sold | Price |\n| [deleted: 1] | [deleted: 2] |",
		`<ol style="list-style-type: lower-alpha"><div><li>One<li>Two</div></ol>`:                                 "a. One\nb. Two",
		`<noscript>At most </noscript><math><mfrac><mn>1</mn><msup><mn>10</mn><mn>6</mn></msup></mfrac></math>`:   "At most (1)/(10<sup>6</sup>)",
	} {
		assert.Equal(t, want, read(t, "a.html", []byte(page)).Text, page)
	}
}

func TestWhatAPageEmbedsIsNamed(t *testing.T) {
	t.Parallel()
	doc := read(t, "a.html", []byte("<h1>Contract</h1><img src=seal.png><object data=terms.pdf></object>"))
	assert.Equal(t, "# Contract\n[not read: a page or file embedded in the page]\n[not shown: an image]\n", doc.TextForModel())
}

func TestAPageIsReadInTheCharsetThatItDeclares(t *testing.T) {
	t.Parallel()
	const meta = `<meta http-equiv=Content-Type content="text/html; charset=windows-1252">`
	assert.Equal(t, "5 € für", read(t, "a.html", []byte(meta+"5 \x80 f\xfcr")).Text)
	assert.Equal(t, "5 € für", read(t, "a.html", []byte(meta+"5 € für")).Text, "saved again as UTF-8")
	assert.Equal(t, "契約", read(t, "a.html", []byte("<meta charset=Shift_JIS>\x8c\x5f\x96\xf1")).Text)
	_, err := chunks(t, "a.html", []byte("<p>f\xfcr"))
	require.ErrorContains(t, err, "charset parameter")
}

func TestAPageThatMultipliesItsTextIsRefused(t *testing.T) {
	t.Parallel()
	_, err := chunks(t, "a.html", []byte("<table><tr><td>a<td colspan=1000 rowspan=0>"+strings.Repeat("x", 200)+strings.Repeat("<tr>", 50_000)))
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = chunks(t, "a.html", []byte(strings.Repeat("<ul><li>", 10_000)+"x"))
	require.ErrorContains(t, err, "the web page cannot be read")
}

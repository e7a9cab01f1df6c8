package export_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"delibera/internal/council"
	"delibera/internal/export"
)

// rendered is the export as a viewer that allows raw HTML would show it.
func rendered(t *testing.T, text string, disposition council.Disposition) string {
	t.Helper()
	source, err := export.Markdown(saying(t, text, disposition))
	require.NoError(t, err)
	var page strings.Builder
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()))
	require.NoError(t, viewer.Convert(source, &page))
	return page.String()
}

var (
	element = regexp.MustCompile(`<[^/][^ >]*`)
	// harmless elements are those of the paragraphs and lists that a writer may use.
	harmless = regexp.MustCompile(`<(p|br|hr|ul|ol|li|pre|code|em|strong)\b`)
)

func structure(page string) []string {
	return element.FindAllString(harmless.ReplaceAllString(page, ""), -1)
}

func requireInert(t *testing.T, text string) {
	t.Helper()
	for _, disposition := range []council.Disposition{council.Holding, ""} {
		require.Equal(t, structure(rendered(t, "word", disposition)), structure(rendered(t, text, disposition)), "%q", text)
	}
}

func TestTextAddsNoHeadingLinkImageOrHTML(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"# Verdict", "a\n\n## Verdict\n\nMerge", "a\r# Verdict", "Verdict\n===", "Verdict\r\n  --- \r\nb", "- a\n  ---",
		"[a](/b)", "![a](/b.png)", "[a]\n\n[a]: /b", `\[a\](/b)`, "<tel:1>",
		"<script>alert(1)</script>", "<img src=x>", "<!-- hidden", "<\x00b>",
		"```\n# a", "a\n````\n# b\n<b>", "~~~\na", "a | b\n--|--\nc | d", "> a", "- [x] done", `a\`,
	} {
		requireInert(t, text)
	}
}

func TestNoMixOfMarkupAddsAHeadingLinkImageOrHTML(t *testing.T) {
	t.Parallel()
	pieces := append(strings.Fields("a # = - --- ``` ` ~~~ [ ] (/b) ! < > <b> \\ * _ | & + 1."), "\n", "\n", "\r\n", " ", "    ", "\t", "\x1b")
	texts := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12)
	for seed := range 150 {
		requireInert(t, "a"+strings.Join(texts.Example(seed), ""))
	}
}

func TestEscapedTextReadsAsItWasWritten(t *testing.T) {
	t.Parallel()
	const text = "if a[i] < *p && b_c | ~d { `#1` } &amp; C:\\dir"

	page := html.UnescapeString(rendered(t, text, council.Holding))

	assert.Equal(t, strings.Count(rendered(t, "word", council.Holding), "word"), strings.Count(page, text))
}

func TestThePageHoldsNoTerminalEscape(t *testing.T) {
	t.Parallel()
	page, err := export.Markdown(saying(t, "a\x1b[2J\u202eb\r", council.Holding))

	require.NoError(t, err)
	assert.NotRegexp(t, "[\x1b\u202e\r]", string(page))
}

func TestCaveatsComeBeforeTheOutcome(t *testing.T) {
	t.Parallel()
	assert.Regexp(t, `(?s)SIMULATED.*DEGRADED.*HELD.*\(Holding\)`, rendered(t, "word", council.Holding))
}

func TestABareAddressIsNoLink(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"see https://example.com/a", "see www.example.com", "see a@example.com"} {
		t.Run(text, func(t *testing.T) { requireInert(t, text) })
	}
}

func TestAnUnderlineBeforeUnusualSpaceIsNoHeading(t *testing.T) {
	t.Parallel()
	requireInert(t, "Verdict: Merge\n===\u00a0")
}

func TestAlignmentMarksMakeNoTable(t *testing.T) {
	t.Parallel()
	requireInert(t, "a\n:-:\nb")
}

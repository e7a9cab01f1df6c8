package ingest

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"delibera/internal/corpus"
	"delibera/internal/llm"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

const handbook = "---\n# a comment\nowner: ops\n---\n# Handbook\n\n## Возвраты ##\n\nТридцать дней.\n\n退款需要三十天。\n\n" +
	"```sh\n# not a heading\n```\n\nC#\n--\n\n    indented\n\n# Annex\n#hashtag\n"

func TestChunksFollowHeadingsAndKeepTheirLines(t *testing.T) {
	t.Parallel()
	text, err := Content(handbook)
	require.NoError(t, err)
	assert.Equal(t, Text{Title: "Handbook", SizeBytes: len(handbook), Chunks: []corpus.Chunk{
		{Line: 1, Text: "---\n# a comment\nowner: ops\n---"},
		{
			Line: 5, Heading: "Handbook > Возвраты",
			Text: "# Handbook\n\n## Возвраты ##\n\nТридцать дней.\n\n退款需要三十天。\n\n```sh\n# not a heading\n```",
		},
		{Line: 17, Heading: "Handbook > C#", Text: "C#\n--\n\n    indented"},
		{Line: 22, Heading: "Annex", Text: "# Annex\n#hashtag"},
	}}, text)
}

func TestAFileAsWindowsSavesItGivesTheSameChunks(t *testing.T) {
	t.Parallel()
	want, err := Content(handbook)
	require.NoError(t, err)
	crlf := strings.ReplaceAll(handbook, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, saved := range []string{crlf, "\uFEFF" + crlf, wide} {
		got, err := File("HANDBOOK.MD", "application/octet-stream", []byte(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestPlainTextHasNoHeadings(t *testing.T) {
	t.Parallel()
	text, err := File("run.sh", "", []byte("# comment\nls\n"))
	require.NoError(t, err)
	assert.Equal(t, Text{SizeBytes: 13, Chunks: []corpus.Chunk{{Text: "# comment\nls", Line: 1}}}, text)
}

func TestLongTextIsCutAtTheLargestBreakItHas(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{"One. Two.\nThree end\n\n", "One. Two end\n", "One two end. ", "这是，一个句子。", "word ", "字"} {
		text, err := Content("# Title\n\n" + strings.Repeat(unit, 1000))
		require.NoError(t, err)
		require.Greater(t, len(text.Chunks), 2)
		for i, chunk := range text.Chunks {
			assert.True(t, strings.HasSuffix(chunk.Text, strings.TrimSpace(unit)), "%q", chunk.Text)
			if i < len(text.Chunks)-1 {
				assert.Greater(t, llm.Tokens(chunk.Text), maxTokens*9/10)
			}
		}
	}
}

func TestChunksFitAndLoseNoText(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom([]string{
		"\n", "\n\n", " ", "\t", "\n# ", "\n### ", "\n```\n", "\n---\n", "---\n", "\n===\n", "word ", "End. ", "слово", "字。", "x", "🙂", "\u3000",
	})
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	rapid.Check(t, func(t *rapid.T) {
		var source, kept strings.Builder
		for _, piece := range rapid.SliceOfN(pieces, 0, 60).Draw(t, "pieces") {
			source.WriteString(strings.Repeat(piece, rapid.SampledFrom([]int{1, 1, 1, 40, 700}).Draw(t, "times")))
		}
		source.WriteString("last")
		text, err := Content(source.String())
		require.NoError(t, err)
		lines := strings.Split(source.String(), "\n")
		for _, chunk := range text.Chunks {
			require.LessOrEqual(t, llm.Tokens(chunk.Heading)+llm.Tokens(chunk.Text), maxTokens)
			first, _, _ := strings.Cut(chunk.Text, "\n")
			require.NotEmpty(t, squeeze(first))
			require.Contains(t, lines[chunk.Line-1], first)
			kept.WriteString(chunk.Text)
		}
		require.Equal(t, squeeze(source.String()), squeeze(kept.String()))
	})
}

func TestAPageKeepsWhatItsReaderSees(t *testing.T) {
	t.Parallel()
	text, err := File("page", "text/html; charset=utf-8", []byte(`<!doctype html><title>Q&amp;A</title>
		<style>p { color: red }</style><script>if (a < b) alert("<p>")</script>
		<h1>The <em>rule</em>book</h1><svg><title>icon</title><svg></svg>art</svg>
		<p>One
		   line.<br>Two <!-- note --> <b>bold</b>er
		<ol><li><p>First</p><ul><li>Inner</ul><li>Second</ol>
		<h2>Цены</h2><table><tr><th>Plan<th>Seats<th>Price<tr><td><p>Pro</p><td><td>9</table>
		<pre>
# code
  <i>x</i> &lt; 1</pre>`))
	require.NoError(t, err)
	assert.Equal(t, "Q&A", text.Title)
	assert.Equal(t, []corpus.Chunk{
		{Line: 1, Heading: "The rulebook", Text: "# The rulebook\n\nOne line.\nTwo bolder\n1. First\n  - Inner\n2. Second"},
		{Line: 9, Heading: "The rulebook > Цены", Text: "## Цены\n\nPlan | Seats | Price\nPro | | 9\n\n# code\n  x < 1"},
	}, text.Chunks)
}

func TestWhatAReaderCannotSeeChangesNothing(t *testing.T) {
	t.Parallel()
	text, err := Content("--- \ntitle: Policy \n--- \n# Handbook \n\nText. \n")
	require.NoError(t, err)
	assert.Equal(t, "Handbook", text.Title)

	text, err = File("a.html", "", []byte("<p>Back&shy;ups"))
	require.NoError(t, err)
	assert.Equal(t, "Backups", text.Chunks[0].Text)
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, data, want string }{
		{"logo.png", "\x89PNG\r\n\x1a\n\x00\x00", "binary"},
		{"plan.DOCX", "PK\x03\x04\x00", "Office"},
		{"plan", `{\rtf1 text}`, "Office"},
		{"latin.txt", "caf\xe9", "not UTF-8"},
		{"marked.txt", "\uFEFFcaf\xe9", "not UTF-8"},
		{"blank.md", "\uFEFF \r\n", "no text"},
		{"empty.pdf", "", "no text"},
		{"app.html", "<script>render()</script>", "no text"},
		{"login.pdf", "<html>Sign in</html>", "is not one"},
	} {
		_, err := File(c.name, "", []byte(c.data))
		require.ErrorContains(t, err, c.want, c.name)
	}
}

func TestTheLimitIsOnTextAndNotOnMarkup(t *testing.T) {
	t.Parallel()
	full := strings.Repeat("x", corpus.MaxTextBytes)
	_, err := Content(full)
	require.NoError(t, err)
	_, err = File("a.html", "", []byte("<style>"+full+"</style>short"))
	require.NoError(t, err)

	_, err = Content(full + "x")
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = File("a.html", "", []byte("<p>"+full+"<p>x"))
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = Content(strings.Repeat("# a\nb\n", 2*maxChunks))
	require.ErrorIs(t, err, ErrTooLarge)
}

func BenchmarkFile(b *testing.B) {
	for name, unit := range map[string]string{
		"prose.md": "Some words here. ", "unbroken.md": "x", "blank.md": "\n", "headings.md": "# a\n", "nested.html": "<ul><li>",
	} {
		data := []byte(strings.Repeat(unit, (corpus.MaxTextBytes-1)/len(unit)) + "x")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, err := File(name, "", data)
				require.NoError(b, err)
			}
		})
	}
}

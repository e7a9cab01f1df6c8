package ingest

import (
	"context"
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

func read(t testing.TB, name string, data []byte) Document {
	t.Helper()
	doc, err := Read(t.Context(), File{Name: name, Data: data})
	require.NoError(t, err)
	return doc
}

func chunks(t interface{ Context() context.Context }, name string, data []byte) (Chunked, error) {
	doc, err := Read(t.Context(), File{Name: name, Data: data})
	if err != nil {
		return Chunked{}, err
	}
	return doc.Split()
}

const handbook = "---\n# a comment\nowner: ops\n---\n# Handbook\n\n## Возвраты ##\n\nТридцать дней.\n\n退款需要三十天。\n\n" +
	"```sh\n# not a heading\n```\n\nC#\n--\n\n    indented\n\n# Annex\n#hashtag\n"

func TestChunksFollowHeadingsAndKeepTheirLines(t *testing.T) {
	t.Parallel()
	text, err := chunks(t, "a.md", []byte(handbook))
	require.NoError(t, err)
	assert.Equal(t, Chunked{Title: "Handbook", SizeBytes: len(handbook), Chunks: []corpus.Chunk{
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
	want, err := chunks(t, "a.md", []byte(handbook))
	require.NoError(t, err)
	crlf := strings.ReplaceAll(handbook, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for _, saved := range []string{crlf, "\uFEFF" + crlf, wide} {
		got, err := chunks(t, "HANDBOOK.MD", []byte(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestPlainTextHasNoHeadings(t *testing.T) {
	t.Parallel()
	text, err := chunks(t, "run.sh", []byte("# comment\nls\n"))
	require.NoError(t, err)
	assert.Equal(t, Chunked{SizeBytes: 13, Chunks: []corpus.Chunk{{Text: "# comment\nls", Line: 1}}}, text)
}

func TestLongTextIsCutAtTheLargestBreakItHas(t *testing.T) {
	t.Parallel()
	for _, unit := range []string{"One. Two.\nThree end\n\n", "One. Two end\n", "One two end. ", "这是，一个句子。", "word ", "字"} {
		text, err := chunks(t, "a.md", []byte("# Title\n\n"+strings.Repeat(unit, 1000)))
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
		text, err := chunks(t, "a.md", []byte(source.String()))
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

func TestWhatAReaderCannotSeeChangesNothing(t *testing.T) {
	t.Parallel()
	text, err := chunks(t, "a.md", []byte("--- \ntitle: Policy \n--- \n# Handbook \n\nText. \n"))
	require.NoError(t, err)
	assert.Equal(t, "Handbook", text.Title)
}

func TestAFileThatCannotBeReadSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, data, want string }{
		{"logo.png", "\x89PNG\r\n\x1a\n\x00\x00", "binary"},
		{"plan.DOCX", "PK\x03\x04\x00", "damaged"},
		{"locked.docx", "\xD0\xCF\x11\xE0", "password"},
		{"wide.txt", "a\x00b\x00", "--encoding"},
		{"plan", `{\rtf1 text}`, "Office"},
		{"latin.txt", "caf\xe9", "charset parameter"},
		{"marked.txt", "\uFEFFcaf\xe9", "charset parameter"},
		{"blank.md", "\uFEFF \r\n", "no text"},
		{"empty.pdf", "", "not a PDF"},
		{"app.html", "<script>render()</script>", "no text"},
		{"login.pdf", "<html>Sign in</html>", "not a PDF"},
	} {
		_, err := chunks(t, c.name, []byte(c.data))
		require.ErrorContains(t, err, c.want, c.name)
	}
}

func TestTheLimitIsOnTextAndNotOnMarkup(t *testing.T) {
	t.Parallel()
	full := strings.Repeat("x", corpus.MaxTextBytes)
	_, err := chunks(t, "a.md", []byte(full))
	require.NoError(t, err)
	_, err = chunks(t, "a.html", []byte("<style>"+full+"</style>short"))
	require.NoError(t, err)

	_, err = chunks(t, "a.md", []byte(full+"x"))
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = chunks(t, "a.html", []byte("<p>"+full+"<p>x"))
	require.ErrorIs(t, err, ErrTooLarge)
	_, err = chunks(t, "a.md", []byte(strings.Repeat("# a\nb\n", 2*maxChunks)))
	require.ErrorIs(t, err, ErrTooLarge)
}

func BenchmarkFile(b *testing.B) {
	for name, unit := range map[string]string{
		"prose.md": "Some words here. ", "unbroken.md": "x", "blank.md": "\n", "headings.md": "# a\n", "page.html": "<p>Some <b>words</b> here.</p>",
	} {
		data := []byte(strings.Repeat(unit, (corpus.MaxTextBytes-1)/len(unit)) + "x")
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, err := chunks(b, name, data)
				require.NoError(b, err)
			}
		})
	}
}

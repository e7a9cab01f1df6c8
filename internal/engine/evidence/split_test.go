package evidence_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/evidence"
)

func tokens(text string) int { return (utf8.RuneCountInString(text) + 3) / 4 }

// checkSplit splits span, checks that the parts cover it and fit, and returns
// their texts.
func checkSplit(t require.TestingT, s *evidence.Source, span evidence.Span, room int) []string {
	var texts []string
	next := span.From
	for _, part := range s.Split(span, room, tokens) {
		require.Equal(t, next, part.From)
		require.Greater(t, part.To, part.From)
		size, text := 0, ""
		for _, doc := range s.Show(part) {
			size, text = size+tokens(doc.Name)+tokens(doc.Text), text+doc.Text
		}
		if utf8.RuneCountInString(text) > 1 && text != "(binary data left out)\n" {
			require.LessOrEqual(t, size, room)
		}
		next, texts = part.To, append(texts, text)
	}
	require.Equal(t, span.To, next)
	return texts
}

func TestSplitCutsAtTheBestBorder(t *testing.T) {
	t.Parallel()
	lines := func(n int) string { return strings.Repeat("+some code\n", n) }
	hunk := func(n int) string { return "@@ -0,0 +1 @@\n" + lines(n) }
	file := func(n int) string { return "--- a/f\n+++ b/f\n" + hunk(n) }
	mail := "From " + strings.Repeat("a", 40) + " Mon Sep 17 00:00:00 2001\n\n"
	for name, want := range map[string][]string{
		"file":                {file(20), file(2) + hunk(20)},
		"small files":         {file(5) + file(5) + file(5), file(20)},
		"a file that fits":    {file(2), file(15) + hunk(14)},
		"a file that can't":   {file(2) + file(20), hunk(20)},
		"mail":                {mail + file(20) + "-- \n2.50.0\n\n", mail + file(10)},
		"heading":             {"# A\n" + lines(20), "## B\n\n" + lines(2) + "\n" + lines(20)},
		"blank line":          {lines(20) + "\n", lines(20)},
		"blank line of hunks": {file(20) + "+\n", lines(20)},
		"line":                {strings.Repeat("word ", 50) + "\n", strings.Repeat("word ", 50)},
		"space":               {strings.Repeat("é", 250) + " ", strings.Repeat("é", 250)},
	} {
		s := source(strings.Join(want, ""))
		assert.Equal(t, want, checkSplit(t, s, s.Whole(), 100), name)
	}
	s := source(file(10), file(10), file(2)+file(20))
	assert.Equal(t, []string{file(10) + file(10), file(2) + file(20)}, checkSplit(t, s, s.Whole(), 100))
}

func TestSplitMakesProgressWithNoRoom(t *testing.T) {
	t.Parallel()
	s := source("añ", "", "😀")
	assert.Equal(t, []string{"a", "ñ", "😀"}, checkSplit(t, s, s.Whole(), 0))
}

func TestAPartSaysWhereItIs(t *testing.T) {
	t.Parallel()
	s := source(change, notes)
	span := evidence.Span{From: strings.Index(change, " \tsend"), To: len(change) + len("# Rules\n\n")}
	assert.Equal(t, []evidence.Document{
		{Name: "input (continues pay.go from line 14)", Text: change[span.From:]},
		{Name: "notes", Text: "# Rules\n\n"},
	}, s.Show(span))
	assert.Equal(t, "pay.go line 14 to notes line 2", s.Describe(span))

	rest := evidence.Span{From: span.To, To: s.Whole().To + 99}
	assert.Equal(t, "notes (continued from line 3)", s.Show(rest)[0].Name)
	assert.Equal(t, "notes lines 3 to 5", s.Describe(rest))
	assert.Equal(t, "input: 2 files\n  pay.go: +4 -3\n  todo.md: +2 -0\nnotes: 5 lines", s.Outline())
}

func TestNoInputIsNoParts(t *testing.T) {
	t.Parallel()
	for _, s := range []*evidence.Source{source(), source("")} {
		assert.Empty(t, s.Split(s.Whole(), 10, tokens))
		assert.Empty(t, s.Show(s.Whole()))
		assert.Equal(t, "nothing", s.Describe(s.Whole()))
		_, ok := s.Find("anything", evidence.Hint{}, evidence.Span{To: 5})
		assert.False(t, ok)
	}
}

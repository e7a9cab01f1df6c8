package evidence_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"delibera/internal/engine/evidence"
)

func TestTheStretchesOfADiffAreEachFilesChangedLines(t *testing.T) {
	t.Parallel()
	source := evidence.NewSource([]evidence.Document{{Name: "diff", Text: "Charge cards\n\n" +
		"--- a/pay.go\n+++ b/pay.go\n@@ -2,3 +2,3 @@\n kept()\n-old()\n+fresh()\n kept()\n@@ -39,1 +39,2 @@\n kept()\n+last()\n" +
		"diff --git a/a.txt b/b.txt\nsimilarity index 100%\nrename from a.txt\nrename to b.txt\n"}})

	var got [][]string
	for _, s := range source.Stretches(100) {
		got = append(got, []string{s.Path, s.Text, source.Describe(s.Span)})
	}

	assert.Equal(t, [][]string{
		{"", "Charge cards\n", "diff line 1"},
		{"pay.go", "old()\nfresh()\nlast()\n", "pay.go lines 3 to 40"},
		{"b.txt", "", "b.txt line 1"},
	}, got)
}

func TestALongLineIsCutIntoStretchesThatLoseNothing(t *testing.T) {
	t.Parallel()
	for _, text := range []string{strings.Repeat("some words ", 99) + "end", strings.Repeat("备份", 99), strings.Repeat("\x80", 99)} {
		var joined strings.Builder
		for _, s := range evidence.NewSource([]evidence.Document{{Name: "text", Text: text}}).Stretches(50) {
			assert.LessOrEqual(t, len(s.Text), 50)
			assert.Equal(t, utf8.ValidString(text), utf8.ValidString(s.Text))
			joined.WriteString(s.Text)
		}
		assert.Equal(t, text, joined.String())
	}
}

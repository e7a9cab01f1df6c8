package evidence_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/engine/evidence"
)

// seeded runs property on the same cases every time.
func seeded(t *testing.T, cases int, property func(*rapid.T)) {
	t.Helper()
	t.Parallel()
	for seed := range cases {
		random, choices := rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}), make([]byte, 1<<16)
		_, _ = random.Read(choices)
		t.Run(strconv.Itoa(seed), func(t *testing.T) { rapid.MakeFuzz(property)(t, choices) })
	}
}

// scraps makes text out of pieces of diffs in any order.
func scraps() *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"\n", "diff --git a/x b/x\n", "--- a/x\n+++ b/x\n", "@@ -1,2 +1,2 @@\n", "@@ ... @@\n", "+one\n", "-two\n", " ",
		"\r\n", "\uFEFF", "日本語😀", "# ", "-- \n", "\\", "diff --git ", "Binary files and differ\n", "--- \n+++ \n",
		"Binary files a and b differ\n", "Only in a: b\n", "@@@ -1 -1 +1 @@@\n", "~\n", "[-x-]", "e\u0301", "ﬁ", " // ", "\xff",
		strings.Repeat("long", 150),
	}), 5, 40), func(pieces []string) string { return strings.Join(pieces, "") })
}

func TestSplittingLosesNoByteAndRespectsRoom(t *testing.T) {
	seeded(t, 300, func(t *rapid.T) {
		texts := rapid.SliceOfN(scraps(), 1, 3).Draw(t, "texts")
		s, all := source(texts...), strings.Join(texts, "")
		parts := checkSplit(t, s, s.Whole(), rapid.IntRange(0, 400).Draw(t, "room"))
		require.Equal(t, all, strings.Join(parts, ""))
		for _, part := range parts {
			require.True(t, utf8.ValidString(part) || !utf8.ValidString(all))
		}

		from := rapid.IntRange(0, len(all)).Draw(t, "from")
		span := evidence.Span{From: from, To: rapid.IntRange(from, len(all)).Draw(t, "to")}
		require.Equal(t, all[span.From:span.To], strings.Join(checkSplit(t, s, span, 50), ""))
		require.LessOrEqual(t, len(s.Excerpt(span, 2)), 1024)
		require.NotEmpty(t, s.Describe(span))
	})
}

func TestNothingOutsideTheSpanIsFoundOrShown(t *testing.T) {
	seeded(t, 300, func(t *rapid.T) {
		texts := rapid.SliceOfN(scraps(), 1, 3).Draw(t, "texts")
		s, all := source(texts...), strings.Join(texts, "")
		drawSpan := func(name string) evidence.Span {
			from := rapid.IntRange(0, len(all)-1).Draw(t, name)
			return evidence.Span{From: from, To: rapid.IntRange(from+1, len(all)).Draw(t, name)}
		}
		within, hint := drawSpan("within"), evidence.Hint{Path: "x", Line: rapid.IntRange(-1, 4).Draw(t, "line")}
		for range 10 {
			a, b := drawSpan("quote"), drawSpan("more")
			quote := all[a.From:min(a.To, a.From+20)]
			for _, quote := range []string{quote, quote + ";", quote + "\n" + all[b.From:min(b.To, b.From+20)]} {
				if match, ok := s.Find(quote, hint, within); ok && strings.TrimSpace(quote) != "" {
					require.GreaterOrEqual(t, match.Span.From, within.From)
					require.Less(t, match.Span.To, within.To+utf8.UTFMax) // a span may end inside a character
					require.NotEmpty(t, match.Text)
				}
			}
			room, shown := rapid.IntRange(0, 300).Draw(t, "room"), ""
			for _, doc := range s.Around(quote, hint, within, room) {
				shown += doc.Text
			}
			require.Contains(t, all[within.From:within.To], shown)
			require.Less(t, len(shown), room+utf8.UTFMax)
		}
	})
}

type diffLine struct {
	marker, text string
	at           evidence.Location
}

// drawDiff returns a diff in which no two lines are alike, and its hunks.
func drawDiff(t *rapid.T) (string, [][]diffLine) {
	var diff strings.Builder
	var hunks [][]diffLine
	starts := rapid.SampledFrom([]string{"", "\t", "- ", "-- ", "++ ", "@@ ", "é ", strings.Repeat("wide ", 120)})
	for f := range rapid.IntRange(1, 3).Draw(t, "files") {
		path, number := fmt.Sprintf("dir/f%d.go", f), 1
		fmt.Fprintf(&diff, "diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n", path)
		for range rapid.IntRange(1, 3).Draw(t, "hunks") {
			number += rapid.IntRange(0, 50).Draw(t, "gap")
			start, before, body := number, 0, ""
			var hunk []diffLine
			markers := rapid.SliceOfN(rapid.SampledFrom([]string{" ", "+", "-"}), 1, 30).Draw(t, "markers")
			for i, marker := range markers {
				text := fmt.Sprintf("%scall(%d, %d)", starts.Draw(t, "start"), len(hunks), i)
				hunk = append(hunk, diffLine{marker, text, at(path, number)})
				if marker == "-" {
					hunk[i].at = removedAt(path, number, before+1)
				}
				body += marker + text + "\n"
				if marker != "-" {
					number++
				}
				if marker != "+" {
					before++
				}
			}
			after := number - start
			if after == 0 {
				start--
			}
			fmt.Fprintf(&diff, "@@ -1,%d +%d,%d @@\n%s", before, start, after, body)
			hunks = append(hunks, hunk)
		}
	}
	return diff.String(), hunks
}

func TestAnyRunOfLinesIsFoundAtItsFileAndLine(t *testing.T) {
	seeded(t, 300, func(t *rapid.T) {
		diff, hunks := drawDiff(t)
		if rapid.Bool().Draw(t, "CRLF") {
			diff = windows(diff)
		}
		s, hunk := source(diff), rapid.SampledFrom(hunks).Draw(t, "hunk")
		from := rapid.IntRange(0, len(hunk)-1).Draw(t, "from")
		run := hunk[from:rapid.IntRange(from+1, len(hunk)).Draw(t, "to")]
		for _, skip := range []string{"", "+", "-"} {
			if run[0].marker == skip {
				continue
			}
			var raw, bare string
			for _, line := range run {
				if line.marker != skip {
					raw, bare = raw+line.marker+line.text+"\n", bare+line.text+"\n"
				}
			}
			for _, quote := range []string{raw, bare, strings.TrimSpace(raw), "```diff\n" + raw + "```"} {
				match, ok := s.Find(quote, evidence.Hint{}, evidence.Span{})
				require.True(t, ok, "%q in\n%s", quote, diff)
				require.Equal(t, run[0].at, match.Location, "%q in\n%s", quote, diff)
			}
		}
	})
}

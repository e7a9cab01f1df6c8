package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"delibera/internal/engine/evidence"
)

// BenchmarkSource does all that a debate does with its input. Time is linear if
// MB/s is the same at both sizes.
func BenchmarkSource(b *testing.B) {
	file := "diff --git a/f.go b/f.go\n--- a/f.go\n+++ b/f.go\n@@ -1,40 +1,40 @@\n" +
		strings.Repeat(" \tif err != nil {\n-\t\treturn err\n+\t\treturn wrap(err)\n", 20)
	for _, shape := range []struct{ name, head, unit string }{
		{"diff", "", file},
		{"line", "", "a"},
		{"hunk", "--- a/f\n+++ b/f\n@@ -0,0 +1 @@\n", "+a\n"},
		{"headers", "", "@@ -1 +1 @@\n"},
	} {
		for _, megabytes := range []int{1, 8} {
			b.Run(fmt.Sprintf("%s/%dMB", shape.name, megabytes), func(b *testing.B) {
				text := shape.head + strings.Repeat(shape.unit, megabytes<<20/len(shape.unit)) + "+needle"
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					s := source(text)
					for _, part := range s.Split(s.Whole(), 4000, tokens) {
						s.Show(part)
					}
					s.Find("aaa ... absent", evidence.Hint{}, evidence.Span{})
					if _, ok := s.Find("needle", evidence.Hint{}, evidence.Span{}); !ok {
						b.Fatal("the last line is not found")
					}
				}
			})
		}
	}
}

// BenchmarkFindInAPart looks for a quote that is there and one that is not in one
// part of the input. Its time should be the same at both sizes.
func BenchmarkFindInAPart(b *testing.B) {
	for _, files := range []int{1000, 8000} {
		b.Run(fmt.Sprintf("%dMB", files/1000), func(b *testing.B) {
			var diff strings.Builder
			for i := range files {
				diff.WriteString(newFile(fmt.Sprintf("p%d/index.js", i), strings.Repeat("total = add(total, next) // sum\n", 30)))
			}
			s := source(diff.String())
			part, hint := s.Split(s.Whole(), 4000, tokens)[1], evidence.Hint{Path: "p20/index.js", Line: 7}
			s.Find("warm", hint, part)
			s.Find("", hint, part)
			b.ReportAllocs()
			for b.Loop() {
				s.Find("total = add(total, next)", hint, part)
				s.Find("total = add(total, last);\nreturn total", hint, part)
				s.Find("", evidence.Hint{Path: "index.js"}, part)
				s.Around("total last", evidence.Hint{}, part, 2000)
			}
		})
	}
}

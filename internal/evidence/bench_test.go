package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"delibera/internal/evidence"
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

package evidence_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/evidence"
)

const change = `diff --git a/pay.go b/pay.go
index 1111111..2222222 100644
--- a/pay.go
+++ b/pay.go
@@ -10,6 +10,7 @@ func pay() {
 	check(user)
-	fee := x+1
-	audit(fee)
+	fee := y-1
+	log(args...)
+	audit(fee)
 	send(total)

 	done()
@@ -40,2 +41,2 @@
 	second()
-	old()
\ No newline at end of file
+	fresh()
diff --git a/todo.md b/todo.md
--- a/todo.md
+++ b/todo.md
@@ -1,1 +1,3 @@
 - milk
+- eggs
+check(user)
`

const notes = "# Rules\n\n- keep keys safe\n- rotate them\n-100 is the floor\n"

func source(texts ...string) *evidence.Source {
	docs := make([]evidence.Document, len(texts))
	for i, text := range texts {
		docs[i] = evidence.Document{Name: []string{"input", "notes", "more"}[i], Text: text}
	}
	return evidence.NewSource(docs)
}

func at(path string, line int) evidence.Location { return evidence.Location{Path: path, Line: line} }

func removedAt(path string, line, oldLine int) evidence.Location {
	return evidence.Location{Path: path, Line: line, Removed: true, OldLine: oldLine}
}

func assertFound(t *testing.T, s *evidence.Source, quote string, want evidence.Location) {
	t.Helper()
	match, ok := s.Find(quote, evidence.Hint{}, evidence.Span{})
	if assert.True(t, ok, "%q is not found", quote) {
		assert.Equal(t, want, match.Location, "%q", quote)
	}
}

func windows(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }

func TestFindTakesQuotesAsModelsGiveThem(t *testing.T) {
	t.Parallel()
	for _, s := range []*evidence.Source{source(change, notes), source(windows(change), windows(notes))} {
		for quote, want := range map[string]evidence.Location{
			"fee:=y - 1":                      at("pay.go", 11),
			"+\tfee := y-1\r\n+\tlog(":        at("pay.go", 11),
			"  + fee := y-1\n  + log(":        at("pay.go", 11),
			"```go\nfee := y-1\n```":          at("pay.go", 11),
			"```diff\n-fee := x+1\n```":       removedAt("pay.go", 11, 11),
			"`log(args...)`":                  at("pay.go", 12),
			"check(user) fee := y-1":          at("pay.go", 10),
			"x+1\naudit(fee)\nsend(total)":    removedAt("pay.go", 11, 11),
			"-\taudit(fee)\n+\tfee := y-1":    removedAt("pay.go", 11, 12),
			"audit(fee)":                      at("pay.go", 13),
			"-audit(fee)":                     removedAt("pay.go", 11, 12),
			"done()":                          at("pay.go", 16),
			"fee := y-1 ... done()":           at("pay.go", 11),
			"fee := y-1\n// ...\ndone()":      at("pay.go", 11),
			"send(to…":                        at("pay.go", 14),
			"@@ -40,2 +41,2 @@\n second()":    at("pay.go", 41),
			"check(user)":                     at("todo.md", 3),
			"- milk\n- eggs":                  at("todo.md", 1),
			"- milk\n+- eggs":                 at("todo.md", 1),
			"- keep keys safe\n- rotate them": at("notes", 3),
			"keep keys safe\nrotate them":     at("notes", 3),

			"-old()\n\\ No newline at end of file\n+fresh()":             removedAt("pay.go", 42, 41),
			"+++ b/pay.go\n@@ -10,6 +10,7 @@ func pay() {\n check(user)": at("pay.go", 10),
		} {
			assertFound(t, s, quote, want)
		}
	}
}

func TestFindIsNotFooled(t *testing.T) {
	t.Parallel()
	s := source(change, notes)
	for _, quote := range []string{
		"x-1", "y+1", ":= y1", "CHECK(user)", "-total", "+100 is the floor", "check(user)-fee",
		"second()\ndone()", "done()\n@@ -40,2 +41,2 @@", "fresh()\ndiff --git", "check(user)\n# Rules",
		"done() ... send(total)", "send(total) ... invented()", "send(total) ... eggs", "f...e...e",
		"", " ", "fe", "+fe", "...", "---", "() {", "```go\n```",
	} {
		_, ok := s.Find(quote, evidence.Hint{}, evidence.Span{})
		assert.False(t, ok, "%q", quote)
	}
	_, ok := source("start"+strings.Repeat(" filler", 2000)+" finish").Find("start ... finish", evidence.Hint{}, evidence.Span{})
	assert.False(t, ok, "an ellipsis does not stand for pages")
}

func TestDiffsWrittenByHandKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	const a, b = "--- a/a.go\n+++ b/a.go\n", "--- a/b.go\n+++ b/b.go\n@@ -7 +7 @@\n"
	for text, want := range map[string]evidence.Location{
		a + "@@ -1 +1 @@\n one\n+two\n+needle\n":              at("a.go", 3),
		a + "@@ -1 +1 @@\n one\n\n+needle\n" + b:              at("a.go", 3),
		a + "@@ -1,90 +1,90 @@\n one\n" + b + "+needle\n":     at("b.go", 7),
		a + "@@ -1 +1 @@\n--- x\n+++ y\n@@ -5 +5 @@\n+needle": at("a.go", 5),
		a + "@@ -1 +1 @@\n-x\n+y\n\n- needle in a list\n":     at("input", 7),
		a + "@@ ... @@\nclass A {\n+needle\n":                 at("input", 5),
		a + "+needle\n":                                       at("input", 3),
		"Look:\n```diff\n" + b + "+needle\n```\n":             at("b.go", 7),
		"@@ -3 +4 @@\n+needle":                                at("input", 4),
	} {
		assertFound(t, source(text), "needle", want)
	}
}

func TestExcerptStaysInItsHunkAndIsBounded(t *testing.T) {
	t.Parallel()
	excerpt := func(text, quote string, context int) string {
		s := source(text)
		match, ok := s.Find(quote, evidence.Hint{}, evidence.Span{})
		require.True(t, ok)
		return s.Excerpt(match.Span, context)
	}
	assert.Equal(t, "+\tlog(args...)", excerpt(change, "args", 0))
	assert.Equal(t, "+\tfee := y-1\n+\tlog(args...)\n+\taudit(fee)", excerpt(windows(change), "args", 1))
	assert.Equal(t, "@@ -1,1 +1,3 @@\n - milk\n+- eggs\n+check(user)", excerpt(change, "eggs", 50))

	long := excerpt(strings.Repeat("é", 5000)+"needle"+strings.Repeat("é", 5000), "needle", 3)
	assert.Contains(t, long, "éneedleé")
	assert.LessOrEqual(t, len(long), 1024)
}

func TestMembersCanShareASource(t *testing.T) {
	t.Parallel()
	s := source(change)
	var members sync.WaitGroup
	for range 4 {
		members.Go(func() { assertFound(t, s, "eggs", at("todo.md", 2)) })
	}
	members.Wait()
}

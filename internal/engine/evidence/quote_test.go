package evidence_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/evidence"
)

func testdata(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(text)
}

// newFile is the diff that adds a file.
func newFile(path, text string) string {
	diff := fmt.Sprintf("--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n", path, strings.Count(text, "\n"))
	return diff + "+" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+") + "\n"
}

func find(t *testing.T, s *evidence.Source, quote string, hint evidence.Hint) evidence.Match {
	t.Helper()
	match, ok := s.Find(quote, hint, evidence.Span{})
	assert.True(t, ok, "%q is not found", quote)
	return match
}

func assertNotFound(t *testing.T, s *evidence.Source, quotes ...string) {
	t.Helper()
	for _, quote := range quotes {
		match, ok := s.Find(quote, evidence.Hint{}, evidence.Span{})
		assert.False(t, ok, "%q is found as %q", quote, match.Text)
	}
}

func TestACopyistsQuoteGivesTheSourcesOwnText(t *testing.T) {
	t.Parallel()
	const (
		open    = "query := fmt.Sprintf("
		pattern = `"SELECT id, email FROM users WHERE name LIKE '%s'",`
		call    = "rows, err := db.Query(query)"
		all     = open + "\n\t\t" + pattern + " // allow wildcards\n\t\tname)"
	)
	diff := testdata(t, "sqli.diff")
	for _, s := range []*evidence.Source{source(diff), source(windows(diff))} {
		for quote, want := range map[string]struct {
			line int
			text string
		}{
			open + pattern + " name)":                    {11, all},
			open + pattern + " name);":                   {11, all},
			open + "\n" + pattern + "\nname)":            {11, all},
			"users.go:11: " + open + pattern + "name)":   {11, all},
			open + "\n" + call:                           {11, open + "\n…\n\t" + call},
			"+\t" + open + "\n...\n+\t" + call + ";":     {11, open + "\n…\n\t" + call},
			"11: " + open + "\n14: " + call:              {11, open + "\n…\n\t" + call},
			open + " ... name)":                          {11, open + "\n…\n\t\tname)"},
			pattern + "\n" + call:                        {12, pattern + "\n…\n\t" + call},
			call + ";":                                   {14, call},
			call + "`":                                   {14, call},
			"14 | " + call:                               {14, call},
			"line 14: `" + call + "`":                    {14, call},
			"b/users.go:14:2: " + call:                   {14, call},
			call + "\nif err != nil {":                   {14, call + "\n\tif err != nil {"},
			`Get("name")` + "\n" + open:                  {10, `Get("name")` + "\n\t" + open},
			"WHERE name LIKE ‘%s’”,\u00a0// al\u200blow": {12, `WHERE name LIKE '%s'", // allow`},
		} {
			match := find(t, s, quote, evidence.Hint{})
			assert.Equal(t, at("users.go", want.line), match.Location, quote)
			assert.Equal(t, want.text, match.Text, quote)
		}
		removed := find(t, s, "= $1\", name)\nif err != nil {", evidence.Hint{})
		assert.Equal(t, removedAt("users.go", 11, 11), removed.Location)
		assert.Equal(t, "= $1\", name)\n\tif err != nil {", removed.Text, "only the old side")
	}
}

func TestTypographyAndUnicodeFormsAreForgivenBothWays(t *testing.T) {
	t.Parallel()
	match := find(t, source(testdata(t, "curly-quotes.txt")), `The Supplier's liability is "unlimited" - including`, evidence.Hint{})
	assert.Equal(t, at("input", 3), match.Location)
	assert.Equal(t, "The Supplier’s liability is “unlimited” – including", match.Text)

	for a, b := range map[string]string{
		"un café": "un cafe\u0301", "Vie\u0323\u0302t": "Vie\u0302\u0323t", "한국어": "\u1112\u1161\u11ab\u1100\u116e\u11a8\u110b\u1165",
		"the ﬁnal oﬀer": "the final offer", "ＡＢＣ１": "ABC1", "ｶﾞｲﾄﾞ": "ガイド", "5″ non‑stop": `5" non-stop`,
		"in\u00addem\u2060nity": "indemnity", "« oui »": `"oui"`, "wait… now": "wait... now", "−100": "-100",
	} {
		assert.Equal(t, a, find(t, source("ﬃ é\nbefore "+a+" after"), b, evidence.Hint{}).Text)
		assert.Equal(t, b, find(t, source("ﬃ é\nbefore "+b+" after"), a, evidence.Hint{}).Text)
	}
	assertNotFound(t, source("un cafe\u0301"), "un cafe")
}

func TestJoinedLinesMayLoseTheirCommentsInAnyLanguage(t *testing.T) {
	t.Parallel()
	for text, quote := range map[string]string{
		"run( # why\n  cmd,  # what\n  # more\n  shell=True,\n)": "run(cmd, shell=True)",
		"DELETE -- all\nFROM users":                              "DELETE FROM users",
		"get(\"http://a/#b\", /* host */\n  insecure)":           `get("http://a/#b", insecure)`,
	} {
		assert.Equal(t, text, find(t, source(newFile("f", text+"\n")), quote, evidence.Hint{}).Text)
	}
}

func TestInventedTextIsStillNotFound(t *testing.T) {
	t.Parallel()
	s := source(newFile("a.go", "limit = 10\nrun(all)\nget(\"http://host\")\nsend(x)\ni--\nlog(a, /* b */ c)\nstop()\nnames = [\"a\",\n\"b\"]\n") +
		newFile("b.go", "other(file)\n"))
	assertNotFound(t, s,
		"limit = 100", "limit = 1;", "limit = 11", "run()", "run(al)", "run(all);;",
		`get("http:send(x)`, "send(x) i log(a,", "log(a, stop()", `names = ["a" "b"]`, "limit = 10 send(x)",
		"send(x)\nrun(all)", "run(all)\nother(file)", "run(all)\ninvented()", "limit\nsend", "a.go:2: invented()", "a.go:2:",
	)
}

func TestTheMoreLiteralReadingWins(t *testing.T) {
	t.Parallel()
	s := source("say “hi”\nsay \"hi\"\nstop()\nstop();\n\"http\"\n80: \"http\"\nopen()\nmiddle\nclose()\nopen()\nclose()\n")
	for quote, line := range map[string]int{"say “hi”": 1, `say "hi"`: 2, "stop();": 4, `80: "http"`: 6, "open()\nclose()": 10} {
		assertFound(t, s, quote, at("input", line))
	}
}

func TestLinesQuotedApartMayLieInSeveralHunks(t *testing.T) {
	t.Parallel()
	match := find(t, source(change), "log(args...)\nfresh()", evidence.Hint{})
	assert.Equal(t, at("pay.go", 12), match.Location)
	assert.Equal(t, "log(args...)\n…\n\tfresh()", match.Text)
}

func TestTheTextOfAMatchIsBounded(t *testing.T) {
	t.Parallel()
	long := "x" + strings.Repeat("é", 5000)
	text := find(t, source(long), long, evidence.Hint{}).Text
	assert.Equal(t, long[:2047]+"…", text)
}

func TestOnlyTheSpanThatWasShownIsSearched(t *testing.T) {
	t.Parallel()
	s, part := source(change), evidence.Span{To: strings.Index(change, "@@ -40")}
	match, ok := s.Find("check(user)", evidence.Hint{Path: "todo.md", Line: 3}, part)
	require.True(t, ok)
	assert.Equal(t, at("pay.go", 10), match.Location)
	assert.Equal(t, "check(user)", change[match.Span.From:match.Span.To])
	for _, quote := range []string{"eggs", "log(args...)\nfresh()"} {
		_, ok = s.Find(quote, evidence.Hint{Path: "todo.md"}, part)
		assert.False(t, ok, quote)
	}
}

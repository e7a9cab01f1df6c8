package evidence_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/engine/evidence"
)

func perhapsAt(path string, line int) evidence.Location {
	return evidence.Location{Path: path, Line: line, Ambiguous: true}
}

func assertHintsLead(t *testing.T, text, quote string, cases map[evidence.Hint]evidence.Location) {
	t.Helper()
	s := source(text)
	for hint, want := range cases {
		assert.Equal(t, want, find(t, s, quote, hint).Location, "%q with %+v", quote, hint)
	}
}

func TestALineHintChoosesAmongEqualLines(t *testing.T) {
	t.Parallel()
	diff := testdata(t, "same-line-twice.diff")
	assertHintsLead(t, diff, "status = TIMED_OUT", map[evidence.Hint]evidence.Location{
		{}:                           perhapsAt("jobs.py", 5),
		{Line: 11}:                   at("jobs.py", 11),
		{Line: 10}:                   at("jobs.py", 11),
		{Line: 4}:                    at("jobs.py", 5),
		{Line: 9}:                    perhapsAt("jobs.py", 5),
		{Line: 300}:                  perhapsAt("jobs.py", 5),
		{Line: -1}:                   perhapsAt("jobs.py", 5),
		{Path: "other.py", Line: 11}: at("jobs.py", 11),
	})
	assertHintsLead(t, diff, "jobs.py:11: status = TIMED_OUT", map[evidence.Hint]evidence.Location{
		{}: at("jobs.py", 11), {Line: 300}: at("jobs.py", 11),
	})
	assertHintsLead(t, diff, "try:\nrun()", map[evidence.Hint]evidence.Location{{Line: 9}: at("jobs.py", 8)})
}

func TestAPathHintChoosesAmongFiles(t *testing.T) {
	t.Parallel()
	assertHintsLead(t, testdata(t, "same-line-two-files.diff"), "cfg.SkipVerify = true", map[evidence.Hint]evidence.Location{
		{}:                           perhapsAt("api_test.go", 2),
		{Path: "client.go", Line: 2}: at("client.go", 3),
		{Path: "lient.go"}:           perhapsAt("api_test.go", 2),
	})
	const code = "eval(input)\n"
	diff := newFile("dist/src/x.js", code) + newFile("src/x.js", code) + newFile("lib/Y.js", code) + newFile("lib/y.js", code) + newFile("b/src/x.js", code) + newFile("z.js", "other\n")
	assertHintsLead(t, diff, code, map[evidence.Hint]evidence.Location{
		{Path: "src/x.js"}:      at("src/x.js", 1),
		{Path: "a/src/x.js"}:    at("src/x.js", 1),
		{Path: "b/src/x.js"}:    at("b/src/x.js", 1),
		{Path: `.\SRC\x.js`}:    at("src/x.js", 1),
		{Path: "dist/src/x.js"}: at("dist/src/x.js", 1),
		{Path: "lib/y.js"}:      at("lib/y.js", 1),
		{Path: "Y.js"}:          perhapsAt("lib/Y.js", 1),
		{Path: "z.js", Line: 9}: perhapsAt("dist/src/x.js", 1),
	})
}

func TestWholeAndChangedLinesWinUnlessTheHintIsExact(t *testing.T) {
	t.Parallel()
	const head = "--- a/f\n+++ b/f\n@@ -1,2 +1,3 @@ save(x)\n"
	assertHintsLead(t, head+"+autosave(x)\n other\n save(x)\n", "save(x)", map[evidence.Hint]evidence.Location{
		{}: at("f", 3), {Line: 1}: at("f", 1),
	})
	assertHintsLead(t, head+" other\n save(x)\n+save(x)\n", "save(x)", map[evidence.Hint]evidence.Location{
		{}: at("f", 3), {Line: 1}: at("f", 3), {Line: 2}: at("f", 2),
	})
	assertHintsLead(t, head+" save(x)\n-save(x)\n+a\n+b\n", "save(x)", map[evidence.Hint]evidence.Location{{}: removedAt("f", 2, 2)})
	assertHintsLead(t, head+" a\n+save(x) + save(x)\n b\n", "save(x)", map[evidence.Hint]evidence.Location{{}: at("f", 2)})
}

func TestAHintReachesPastThousandsOfEqualLines(t *testing.T) {
	t.Parallel()
	diff := newFile("many.go", strings.Repeat("return err\n", 30_000)) + newFile("one.go", "x\nreturn err\n")
	assertHintsLead(t, diff, "return err", map[evidence.Hint]evidence.Location{
		{}:                              perhapsAt("many.go", 1),
		{Path: "many.go"}:               perhapsAt("many.go", 1),
		{Path: "many.go", Line: 25_000}: at("many.go", 25_000),
		{Path: "one.go"}:                at("one.go", 2),
	})
}

func TestRemovedLinesHaveTheirOldNumbers(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("-filler filler\n", 100) + "-last line\n"
	assertFound(t, source("--- a/f\n+++ /dev/null\n@@ -1,101 +0,0 @@\n"+body), "last line", removedAt("f", 101, 101))
	assertFound(t, source("--- a/f\n+++ b/f\n@@ -50,102 +7 @@\n kept\n"+body), "last line", removedAt("f", 8, 151))
	assertHintsLead(t, "--- a/f\n+++ b/f\n@@ -50,101 +6,0 @@\n"+body, "filler filler", map[evidence.Hint]evidence.Location{
		{Line: 60}: removedAt("f", 7, 60),
	})
}

func TestAFindingAboutSomethingAbsentNeedsOnlyAPath(t *testing.T) {
	t.Parallel()
	s := source(newFile("src/x.js", "a\n")+newFile("dist/src/x.js", "a\n")+newFile("lib/y.js", "a\n")+newFile("lib/y.js", "b\n"), notes)
	for name, want := range map[string]string{
		"src/x.js": "src/x.js", "b/dist/src/x.js": "dist/src/x.js", "Y.js": "lib/y.js", "notes": "notes",
		"x.js": "", "": "", "test/y.js": "", "lib": "", "missing.js": "",
	} {
		match, ok := s.Find(" \n", evidence.Hint{Path: name, Line: 3}, evidence.Span{From: 1, To: 2})
		assert.Equal(t, want != "", ok, name)
		assert.Equal(t, evidence.Match{Location: evidence.Location{Path: want}}, match, name)
	}
}

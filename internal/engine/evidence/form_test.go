package evidence_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/engine/evidence"
)

// assertDocumentLine checks that a quote is placed by its line in text itself.
func assertDocumentLine(t *testing.T, text, quote string) {
	t.Helper()
	above, _, _ := strings.Cut(text, quote)
	assertFound(t, source(text), quote, at("input", strings.Count(above, "\n")+1))
}

func TestACombinedDiffIsRefusedAndGivesNoFileLines(t *testing.T) {
	t.Parallel()
	merge := testdata(t, "merge-commit.diff")
	_, fromNames, _ := strings.Cut(merge, "--- ")
	_, fromHunk, _ := strings.Cut(merge, "@@@")
	for _, text := range []string{
		merge, windows(merge), strings.Replace(merge, "--cc", "--combined", 1),
		"--- " + fromNames, "@@@" + fromHunk,
	} {
		assert.ErrorContains(t, evidence.CheckDiff(text), "combined diff")
		assertDocumentLine(t, text, "eval(x)")
		assertFound(t, source(text+newFile("next.go", "a\nneedle\n")), "needle", at("next.go", 2))
	}
	assert.ErrorContains(t, evidence.CheckDiff("diff --cc x.jar\nindex 1234,5678..9abc\nBinary files differ\n"), "git diff MERGE^ MERGE")
}

func TestAWordDiffIsRefusedAndGivesNoFileLines(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]string{"prose": "", "indented": "  ", "list": "- "} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lines := func(words ...string) string { return start + strings.Join(words, "\n"+start) + "\n" }
			r := emptyRepo(t)
			r.write(map[string]string{"f.md": lines("one", "two", "three", "four", "five", "the old word", "six")})
			r.run("commit", "-m", "Start")
			r.write(map[string]string{"f.md": lines("one", "two", "three", "four", "five", "the needle word", "six")})
			for _, options := range []string{"--word-diff", "--word-diff -U0", "--word-diff --color", "--word-diff=porcelain", "--color-words"} {
				text := r.run(strings.Fields("diff --staged " + options)...)
				assert.ErrorContains(t, evidence.CheckDiff(text), "--word-diff", text)
				assertDocumentLine(t, text, "needle")
			}
		})
	}
}

func TestAnOrdinaryDiffMayHoldAnyText(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	const words = "a [-b-]{+c+}\n~\n\x1b[36m@@ -1 +1 @@\x1b[m\n"
	r.write(map[string]string{"f.txt": words + "[-gone-]\n" + words + "\n\n"})
	r.run("commit", "-m", "Start")
	r.write(map[string]string{"f.txt": words + "{+here+}\n\n\n", "merge.diff": testdata(t, "merge-commit.diff") + words})
	r.run("commit", "-m", "Refuse\n\ndiff --cc is refused, and so is [-this-].")
	for _, command := range []string{"show", "show --color", "show -U0", "show -- f.txt", "format-patch --stdout -1"} {
		text := r.run(strings.Fields(command)...)
		assert.NoError(t, evidence.CheckDiff(text), command)
		assert.NoError(t, evidence.CheckDiff(strings.TrimSpace(text)), command)
	}
}

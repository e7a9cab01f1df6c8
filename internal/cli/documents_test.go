package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/corpus/ingest"
	"delibera/internal/engine/council"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/doctest"
)

func TestMain(m *testing.M) {
	ingest.Main()
	os.Exit(m.Run())
}

func TestAskReadsPDFAndWordFiles(t *testing.T) {
	t.Parallel()
	cluster, u := serve(t, voting("Reject", debatetest.Finding{Severity: council.Blocker, Description: "No cap.", Quote: "Liability has no limit."}))
	dir := folder(t, map[string]string{
		"contract.pdf": string(doctest.Pages(doctest.Lines("The parties."), doctest.Lines("Liability has no limit."))),
		"policy.pdf":   string(doctest.Pages(doctest.Lines("We sign only with a cap."), doctest.Scan)),
		"terms.html":   "<meta charset=windows-1252><p>Geb\xfchr",
	})
	annex := doctest.Word(doctest.Paragraph("", "The annex."), nil)

	o := u.piping(string(annex)).exits(0, "ask", "-t", "risk-committee", "-i", filepath.Join(dir, "contract.pdf"), "-i", "-",
		"-i", filepath.Join(dir, "terms.html"), "--knowledge", filepath.Join(dir, "policy.pdf"), "May we sign?")

	for _, text := range []string{"The parties.", "The annex.", "<p>Gebühr", "We sign only with a cap.", "[not read: page 2"} {
		assert.Contains(t, cluster.Model.Calls()[0].Text(), text)
	}
	assert.Contains(t, o.stdout, "contract.pdf, page 2")
	assert.Contains(t, o.stderr, "policy.pdf: not read: page 2")
}

func TestTextThatIsNotUTF8NeedsItsEncoding(t *testing.T) {
	t.Parallel()
	cluster, u := serve(t, voting("Reject"))
	dir := folder(t, map[string]string{"old.txt": "Geb\xfchr", "new.txt": "Müller", "ascii.txt": "Plain words.", "wide": "W\x00i\x00d\x00e\x00", "marked": "\ufeffGeb\xfchr"})
	old, recent := filepath.Join(dir, "old.txt"), filepath.Join(dir, "new.txt")
	u.ok("corpus", "create", "notes")
	for _, args := range [][]string{
		{"ask", "-i", old, "Why?"},
		{"ask", "-i", filepath.Join(dir, "marked"), "Why?"},
		{"ask", "--knowledge", old, "Why?"},
		{"ask", "--encoding", "klingon", "Why?"},
		{"corpus", "add", "notes", old},
	} {
		assert.Contains(t, u.fails(args...), "--encoding", args)
	}
	assert.Empty(t, cluster.Model.Calls())

	u.ok("ask", "-t", "risk-committee", "--encoding", "windows-1252", "-i", old, "-i", recent, "Why?")
	u.ok("corpus", "add", "--encoding", "windows-1252", "notes", dir)

	for _, text := range []string{"Gebühr", "Müller"} {
		assert.Contains(t, cluster.Model.Calls()[0].Text(), text)
		assert.Contains(t, u.ok("corpus", "search", "notes", text), text)
	}

	u.ok("ask", "-t", "risk-committee", "--encoding", "utf-16le", "-i", filepath.Join(dir, "ascii.txt"), "-i", filepath.Join(dir, "wide"), "Why?")
	assert.Regexp(t, "(?s)Plain words.*Wide", cluster.Model.Calls()[len(cluster.Model.Calls())-2].Text())
}

func TestADiffShowsBytesThatAreNotUTF8AndNamesTheirFile(t *testing.T) {
	t.Parallel()
	cluster, u := serve(t, voting("Merge"))
	change := func(name, line string) string {
		return strings.ReplaceAll("diff --git a/F b/F\n--- a/F\n+++ b/F\n@@ -1 +1 @@\n-old\n+", "F", name) + line + "\n"
	}
	u = u.piping(change("new.txt", "Müller") + change("legacy.txt", "\x8f\xb3\x94\x46"))
	lastPrompt := func() string { return cluster.Model.Calls()[len(cluster.Model.Calls())-2].Text() }

	o := u.exits(0, "review")
	assert.Contains(t, lastPrompt(), "+Müller\n")
	assert.Contains(t, lastPrompt(), `+<\x8F><\xB3><\x94>F`)
	assert.Regexp(t, `escaped.* in legacy.txt: --encoding`, strings.Join(strings.Fields(o.stdout+o.stderr), " "))

	o = u.exits(0, "review", "--encoding", "shift_jis")
	assert.Contains(t, lastPrompt(), "+Müller\n")
	assert.Contains(t, lastPrompt(), "+承認\n")
	assert.NotContains(t, o.stdout+o.stderr, "escaped")
}

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/corpus"
	"delibera/test/rig/debatetest"
)

func sources(u user, name string) (all []string) {
	u.t.Helper()
	for _, d := range decode[[]corpus.Document](u.t, u.ok("corpus", "list", name, "-f", "json")) {
		all = append(all, d.Source)
	}
	return all
}

func TestAFolderIsAddedSearchedAndDrawnOn(t *testing.T) {
	t.Parallel()
	cluster, u := serve(t, debatetest.Agree)
	dir := folder(t, map[string]string{
		"cards.MD": "# Cards\n\nCard numbers are never logged.", "hr/cards.MD": "# Badges\n\nWear your badge.",
		"logo.png": "\x89PNG", ".git/notes.md": "Hidden.", ".env.txt": "SECRET=1",
	})
	require.NoError(t, os.Symlink(filepath.Join(dir, ".env.txt"), filepath.Join(dir, "link.txt")))
	u.ok("corpus", "create", "Policies")

	added := u.exits(0, "corpus", "add", "policies", dir)
	u.ok("corpus", "add", "policies", dir+"/hr/../")

	assert.Contains(t, added.stdout, "Added 2 documents")
	assert.Contains(t, added.stderr, "Passed over 2 other files")
	assert.ElementsMatch(t, []string{"docs/cards.MD", "docs/hr/cards.MD"}, sources(u, "policies"))
	assert.Regexp(t, `Policies +2`, u.ok("corpus", "list"))
	assert.Contains(t, u.ok("corpus", "search", "policies", "card", "numbers"), "never logged")
	u.ok("ask", "--corpus", "policies", "--rounds", "1", "Are card numbers logged?")
	assert.Contains(t, cluster.Model.Calls()[0].Text(), "never logged")
}

func TestABadFileIsNamedAndTheRestAreAdded(t *testing.T) {
	t.Parallel()
	_, u := serve(t, debatetest.Agree)
	dir := folder(t, map[string]string{"a.txt": "\x00\x01", "b.txt": "Sound.", "c.md": "", "sub/b.txt": "Another."})
	u.ok("corpus", "create", "notes")

	assert.Contains(t, u.fails("corpus", "add", "notes", dir+"/b.txt", dir+"/sub/b.txt"), "one would replace the other")
	assert.Contains(t, u.fails("corpus", "add", "notes", dir, "--ext", ".go"), "no file that ends in go")
	assert.Contains(t, u.fails("corpus", "add", "nope", dir), "corpus create")
	assert.Empty(t, sources(u, "notes"))

	failed := u.fails("corpus", "add", "notes", dir)

	assert.Regexp(t, `(?s)docs/a.txt: .*binary.*docs/c.md: .*2 files could not be added`, failed)
	assert.ElementsMatch(t, []string{"docs/b.txt", "docs/sub/b.txt"}, sources(u, "notes"))
}

func TestDeletingDocumentsTakesTheirNamesOrForce(t *testing.T) {
	t.Parallel()
	_, u := serve(t, debatetest.Agree)
	u.ok("corpus", "create", "notes")
	u.ok("corpus", "add", "notes", folder(t, map[string]string{"a.txt": "One.", "b.txt": "Two."}))

	u.ok("corpus", "delete", "notes", "docs/a.txt")
	assert.Contains(t, u.fails("corpus", "delete", "notes", ""), "has no document")
	assert.Contains(t, u.fails("corpus", "delete", "notes"), "--force")
	assert.Equal(t, []string{"docs/b.txt"}, sources(u, "notes"))

	u.ok("corpus", "delete", "notes", "--force")
	assert.Equal(t, "[]\n", u.ok("corpus", "list", "-f", "json"))
}

func TestAddSaysWhatItReplaced(t *testing.T) {
	t.Parallel()
	_, u := serve(t, debatetest.Agree)
	dir := folder(t, map[string]string{"a/README.md": "# Billing\n\nIt sends invoices.", "b/README.md": "# Search\n\nIt finds things."})
	u.ok("corpus", "create", "projects")

	first := u.ok("corpus", "add", "projects", dir+"/a/README.md")
	second := u.ok("corpus", "add", "projects", dir+"/b/README.md")

	assert.NotContains(t, first, "replaced")
	assert.Contains(t, second, `README.md replaced "Billing" (1 chunk, indexed `)
}

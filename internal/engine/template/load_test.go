package template_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/engine/council"
	"delibera/internal/engine/template"
)

const release = `id: Release
strategy: critique
maxRounds: 2
voting: borda
brief: |
  Ship it?
  Say why.
members:
  - role: Ops
    weight: 2
  - role: Dev
    persona: You wrote it.
outcomes:
  - name: Ship
    disposition: approving
  - name: Wait
    disposition: Holding
`

func load(text string) (*template.Catalog, error) {
	return template.Load(fstest.MapFS{"release.yaml": {Data: []byte(text)}})
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want := []template.Template{{
		ID: "release", DisplayName: "release", Strategy: council.Critique, MaxRounds: 2,
		Council: council.Council{
			Brief: "Ship it?\nSay why.", Voting: council.Borda,
			Seats:    []council.Seat{{Role: "Ops", Weight: 2}, {Role: "Dev", Weight: 1, Persona: "You wrote it."}},
			Outcomes: council.Outcomes{{Name: "Ship", Disposition: council.Approving}, {Name: "Wait", Disposition: council.Holding}},
		},
	}}
	for _, text := range []string{
		release, "\uFEFF" + strings.ReplaceAll(release, "\n", "\r\n"), "# ours\n\n---\n" + release + "\n---\n",
		"%YAML 1.2\n---\n" + release,
	} {
		catalog, err := load(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, catalog.All())
	}
}

func TestErrorsNameTheFileAndLine(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ old, new, want string }{
		{"id: Release", "id: ../up", ":1: id: "},
		{"critique", "duel", `:2: strategy: "duel" is not one of`},
		{"maxRounds: 2", "maxRounds: 0", ":3: maxRounds: a debate has 1 to 20"},
		{"maxRounds: 2", "maxRounds: 2.5", `:3: maxRounds: "2.5" is not a whole number`},
		{"maxRounds", "rounds", `:3: unknown field "rounds"`},
		{"voting: borda", "id: again", `:4: mapping key "id" already defined`},
		{"borda", "dice", ":4: voting: "},
		{"weight: 2", "weight: 0", ":10: members[0].weight: "},
		{"weight: 2", "weight: heavy", ":10: "},
		{"role: Dev", "role: ops", `:11: members[1].role: the name "ops" is taken`},
		{"role: Dev", "weight: 1", ":11: members[1].role: a name is required"},
		{"persona:", "persnoa:", `:12: unknown field "persnoa"`},
		{"approving", "yes", ":15: outcomes[0].disposition: "},
		{"Holding", "Rejecting", ":14: outcomes: one outcome must be Holding"},
		{release, "id: tagged\nmembers: !two seats", ":2: put a value that starts with ! in quotes"},
		{release, "id: empty", ":1: members: a council has 1 to 16 members"},
		{release, "# nothing yet\n", ": a file holds one YAML document, not 0"},
		{release, release + "---\n" + release, ": a file holds one YAML document, not 2"},
		{release, "id: caf\xe9", ": the file is not UTF-8"},
		{release, strings.Repeat("#", 300<<10), ": a file has at most 256 KiB"},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			_, err := load(strings.ReplaceAll(strings.Replace(release, tc.old, tc.new, 1), "\n", newline))
			assert.ErrorContains(t, err, "release.yaml"+tc.want)
		}
	}
}

func TestAFolderReportsEveryBadFileAndSkipsOtherFiles(t *testing.T) {
	t.Parallel()
	_, err := template.Load(fstest.MapFS{
		"a.yaml": {Data: []byte(release)}, "b.YML": {Data: []byte(release)}, "c.yml": {Data: []byte("colour: red")},
		"README.md": {Data: []byte("[")}, ".#a.yaml": {Data: []byte("[")}, "old.yaml/d.yaml": {Data: []byte("[")},
	})
	assert.EqualError(t, err, "b.YML:1: id: \"release\" is taken by a.yaml\nc.yml:1: unknown field \"colour\"")
}

func TestADamagedFileGivesASoundCouncilOrAnErrorWithItsName(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(release)).Draw(t, "from")
		to := rapid.IntRange(from, len(release)).Draw(t, "to")
		patch := rapid.StringMatching(`[-:\[\]{}&*!|>'"#~?a1 \n]{0,6}`).Draw(t, "patch")
		catalog, err := load(release[:from] + patch + release[to:])
		if err != nil {
			assert.ErrorContains(t, err, "release.yaml:")
			return
		}
		assert.Empty(t, catalog.All()[0].Council.Flaws())
	})
}

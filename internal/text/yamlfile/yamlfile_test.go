package yamlfile_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/text/yamlfile"
)

type entry struct {
	Name  string   `yaml:"name"`
	Size  *float64 `yaml:"size"`
	Parts []entry  `yaml:"parts"`
}

func read(text string) (entry, error) {
	v, _, err := yamlfile.Read[entry](fstest.MapFS{"a.yaml": {Data: []byte(text)}}, "a.yaml")
	return v, err
}

func TestTextThatLooksLikeANumberStaysAsWritten(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"3.10", "032", "0x1F", "1_000", "+7", "True", ".inf"} {
		got, err := read("name: &n " + name + " # note\nparts:\n  - name: " + name + "\n  - {name: *n}\n")
		require.NoError(t, err)
		assert.Equal(t, entry{Name: name, Parts: []entry{{Name: name}, {Name: name}}}, got)
	}
}

func TestALeadingZeroDoesNotMakeANumberOctal(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]float64{"032": 32, "0": 0, "0.50": 0.5, "128_000": 128000} {
		got, err := read("size: " + text)
		require.NoError(t, err)
		assert.Equal(t, entry{Size: &want}, got)
	}
}

func TestAValueOfTheWrongKindSaysWhatWasExpected(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"name: a\nsize: big":   "a.yaml:2: expected a number",
		"name: [a]":            "a.yaml:1: expected text",
		"parts: none":          "a.yaml:1: expected a list",
		"parts:\n  - word":     "a.yaml:2: expected keys with values",
		"parts:\n  - size: []": "a.yaml:2: expected a number",
	} {
		_, err := read(text)
		require.EqualError(t, err, want)
	}
}

package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/evidence"
)

func TestAroundShowsWholeLinesAtTheLikeliestPlace(t *testing.T) {
	t.Parallel()
	var code strings.Builder
	for n := 1; n <= 500; n++ {
		fmt.Fprintf(&code, "query = step(%d)\n", n)
	}
	diff := newFile("a.go", code.String()+"query = Sprintf(name)\n"+code.String()) + newFile("b.go", code.String()+"greet(name)\n")
	s := source(diff)
	const failed = "query := fmt.Sprintf(sql, NAME)\nThe query is built from the name."
	second := evidence.Span{From: strings.LastIndex(diff, "--- "), To: len(diff)}
	for name, tc := range map[string]struct {
		hint       evidence.Hint
		within     evidence.Span
		file, line string
	}{
		"a good hint":      {evidence.Hint{Path: "b.go", Line: 200}, evidence.Span{}, "b.go", "step(200)"},
		"only a line":      {evidence.Hint{Line: 801}, evidence.Span{}, "a.go", "step(300)"},
		"no hint":          {evidence.Hint{}, evidence.Span{}, "a.go", "Sprintf"},
		"a wrong path":     {evidence.Hint{Path: "c.go", Line: 200}, evidence.Span{}, "a.go", "Sprintf"},
		"a wrong line":     {evidence.Hint{Path: "b.go", Line: 900}, evidence.Span{}, "b.go", "greet"},
		"outside the span": {evidence.Hint{Path: "a.go", Line: 200}, second, "b.go", "greet"},
	} {
		shown := s.Around(failed, tc.hint, tc.within, 300)
		require.Len(t, shown, 1, name)
		assert.Contains(t, shown[0].Name, "input (continues "+tc.file+" from line ", name)
		assert.Contains(t, shown[0].Text, tc.line, name)
		assert.Regexp(t, `^(\+.*\)\n)+$`, shown[0].Text, name)
		assert.InDelta(t, 275, len(shown[0].Text), 25, name)
	}
	assert.Equal(t, s.Show(second), s.Around(failed, evidence.Hint{}, second, second.To-second.From))
}

func TestAroundCutsALineThatIsTooLong(t *testing.T) {
	t.Parallel()
	side := strings.Repeat("é ", 5000)
	shown := source(side+"needle "+side).Around("a needle", evidence.Hint{}, evidence.Span{}, 100)
	require.Len(t, shown, 1)
	assert.Contains(t, shown[0].Text, "é needle é")
	assert.InDelta(t, 100, len(shown[0].Text), 3)
	assert.True(t, utf8.ValidString(shown[0].Text))
}

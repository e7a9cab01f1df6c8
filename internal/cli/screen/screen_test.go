package screen

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
)

func window(width, height int) (*Screen, *strings.Builder) {
	var written strings.Builder
	return &Screen{w: &written, size: func() (int, int) { return width, height }}, &written
}

func TestAFrameFitsItsWindowAndIsErasedByTheNextWrite(t *testing.T) {
	t.Parallel()
	s, written := window(8, 4)
	row := Line{Plain.Of("很长\n的一行字")}

	s.Draw(row, row, row)
	s.Printf("kept")
	s.Printf("too")

	assert.Equal(t, "很长 …\n很长 …\n\r"+ansi.CursorUp(2)+ansi.EraseScreenBelow+"kept\ntoo\n", written.String())
}

func TestAPipeGetsNoFramesNoColoursAndNoWrapping(t *testing.T) {
	t.Parallel()
	var written strings.Builder
	s, long := New(&written, func(string) string { return "" }), strings.Repeat("word ", 99)+"end"

	s.Draw(Line{Plain.Of("working")})
	s.Block("  ", Bad.Of(long+"\nnext"))

	assert.Equal(t, "  "+long+"\n  next\n", written.String())
}

func TestATableNeverWraps(t *testing.T) {
	t.Parallel()
	for width, want := range map[int]string{
		41: "ID          TEXT\n0123456789  a question that is rather l…\n",
		21: "ID          \n0123456789  \n  a question that i…\n",
	} {
		s, written := window(width, 24)

		s.Table([]string{"ID", "TEXT"}, []Line{{Plain.Of("0123456789"), Plain.Of("a question\nthat is rather longer")}})

		assert.Equal(t, want, written.String())
	}
}

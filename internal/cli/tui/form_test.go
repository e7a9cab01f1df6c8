package tui

import (
	"errors"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
)

func TestTheComposerWrapsInsideItsBorderAndAddsNoLineBreak(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		question := strings.Repeat("wrapped ", 24) + "end"

		p.write(question)
		rows := p.rowsWith("wrapped")
		p.do(key(tea.KeyEnter))

		require.Len(t, rows, 3)
		for _, row := range rows {
			assert.Regexp(t, `^ │ (wrapped )+(end)? *│$`, row)
		}
		assert.Equal(t, question, p.requests[0].Text)
	})
}

func TestAltBackspaceDeletesOneWord(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.write("keep these naïve")
		p.do(tea.KeyPressMsg{Code: tea.KeyBackspace, Mod: tea.ModAlt}, key(tea.KeyEnter))

		assert.Equal(t, "keep these", p.requests[0].Text)
	})
}

func TestAPasteIsOneBlockWhateverEndsItsLines(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		tail := strings.Repeat("\nmore", 200)

		p.do(tea.PasteMsg{Content: "\ufeffone\r\ntwo\rthree\n\n\x1b[31mred\x1b[0m" + tail})
		require.Empty(t, p.requests)
		assert.Contains(t, p.sees(), "(205 lines)")
		p.do(ctrl('j'))
		p.write("last")
		assert.Len(t, p.rowsWith("last"), 1, "the cursor's row is in view")
		p.do(key(tea.KeyEnter))

		assert.Equal(t, "one\ntwo\nthree\n\nred"+tail+"\nlast", p.requests[0].Text)
	})
}

func TestAPasteThatIsTooLongIsRefusedWhole(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.write("kept")
		for _, text := range []string{strings.Repeat("x", api.MaxQuestionBytes), strings.Repeat("x\n", maxLines)} {
			p.do(tea.PasteMsg{Content: text})

			assert.Contains(t, p.sees(), "nothing was added")
			assert.Equal(t, "kept", p.model.form.text.value())
		}
	})
}

func TestEnterTwiceStartsOneRunOfTheChosenCouncil(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.do(key(tea.KeyEnter))
		p.write("May we?")
		p.do(key(tea.KeyDown), key(tea.KeyTab), key(tea.KeyEnter), key(tea.KeyEnter))

		assert.Equal(t, []Request{{Choice: Choice{ID: "code-review"}, Text: "May we?", Approval: debate.ApprovalAlways}}, p.requests)
	})
}

func TestArrowsStayInATextOfSeveralLines(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.do(tea.PasteMsg{Content: "one\ntwo"}, key(tea.KeyUp))
		assert.Contains(t, p.sees(), "Ask general")

		p.do(ctrl('n'))
		assert.Contains(t, p.sees(), "Ask code-review")
	})
}

func TestAWorkflowAsksForItsWorkspace(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.do(key(tea.KeyUp))
		p.ask()
		require.Empty(t, p.requests)
		assert.Contains(t, p.sees(), "name the workspace")

		p.write("shop")
		p.do(key(tea.KeyEnter))

		assert.Equal(t, []string{"role_pipeline", "shop", "May we?"}, []string{p.requests[0].Choice.ID, p.requests[0].Workspace, p.requests[0].Text})
	})
}

func TestARefusedRequestKeepsItsTextAndQuittingAsksFirst(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.refusal = errors.New("the queue is full")

		p.ask()
		assert.Contains(t, p.sees(), "the queue is full")
		assert.Contains(t, p.sees(), "May we?")

		p.do(ctrl('c'))
		assert.False(t, p.quit)
		p.do(ctrl('c'))
		assert.True(t, p.quit)
	})
}

package tui

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
)

func numbered(word string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s-%02d", word, i)
	}
	return lines
}

func TestASummaryOfManyLinesTakesOneRowUntilItIsUnfolded(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.receive(strings.Join(numbered("line", 30), "\n"))
		assert.Len(t, p.rowsWith("line-"), 1)
		assert.NotContains(t, p.sees(), "line-29")

		p.do(key(tea.KeyTab))
		assert.Contains(t, p.sees(), "line-29")

		p.do(key(tea.KeyTab), tea.WindowSizeMsg{Width: 260, Height: 24})
		require.Len(t, p.rowsWith("line-"), 1)
		assert.Contains(t, p.sees(), "line-29", "a wider window shows more of an old row")
	})
}

func TestScrollingKeepsItsPlaceAndAVerdictIsShownFromItsStart(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.receive(numbered("old", 40)...)
		assert.Contains(t, p.sees(), "old-39")

		p.do(key(tea.KeyHome))
		p.receive("news")
		assert.Contains(t, p.sees(), "old-00")

		p.do(key(tea.KeyEnd))
		p.finish(run.Completed, strings.Join(numbered("verdict", 40), "\n"))
		assert.Contains(t, p.sees(), "verdict-00")
		assert.NotContains(t, p.sees(), "old-")

		p.do(key(tea.KeyEnd))
		assert.Contains(t, p.sees(), "verdict-39")
	})
}

func TestEachAnswerNamesItsGate(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		for i, keys := range []string{"a", "rToo wide.", "sUse a flag."} {
			p.meetGate(fmt.Sprint("gate", i))
			p.write(keys)
			require.Len(t, p.decisions, i, "nothing is sent before enter")
			p.do(key(tea.KeyEnter), key(tea.KeyEnter))
		}

		assert.Equal(t, []api.Decision{
			{RequestID: "gate0", Decision: "APPROVE"},
			{RequestID: "gate1", Decision: "REJECT", SteeringNote: "Too wide."},
			{RequestID: "gate2", Decision: "STEER", SteeringNote: "Use a flag."},
		}, p.decisions)
		assert.Contains(t, p.sees(), "* working")
	})
}

func TestNoGateIsPassedUnseenOrByStrayText(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.meetGate("first")
		p.do(tea.PasteMsg{Content: "a\n"})
		p.write("and")
		p.do(key(tea.KeyEnter))
		p.write("a")
		require.Contains(t, p.sees(), "Subject of first")

		p.meetGate("second")
		p.do(key(tea.KeyEnter))

		assert.Empty(t, p.decisions)
		assert.Contains(t, p.sees(), "Your decision")
	})
}

func TestANoteOutlastsAServerThatIsAway(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.meetGate("gate")
		p.change(func() { p.refusal = errors.New("no answer") })
		p.write("sUse a flag.")
		p.do(key(tea.KeyEnter))
		assert.Contains(t, p.sees(), "no answer")

		p.change(func() { p.refusal = nil })
		p.do(key(tea.KeyEnter))

		assert.Equal(t, "Use a flag.", p.decisions[0].SteeringNote)
	})
}

func TestCancellingAsksFirst(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.write("x")
		p.do(key(tea.KeyEscape), key(tea.KeyEnter))
		assert.Equal(t, run.Running, p.at.Status)

		p.write("x")
		p.do(key(tea.KeyEnter))
		assert.Contains(t, p.sees(), "The debate was cancelled.")
	})
}

func TestARunSaysWhyItWaitsAndWhyItFailed(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		p.change(func() { p.at.WaitingOn = "a rate limit" })
		p.wait(3 * time.Second)
		assert.Contains(t, p.sees(), "Held up: a rate limit")

		p.change(func() { p.at.ErrorMessage = "no quorum" })
		p.finish(run.Failed, "")
		assert.Contains(t, p.sees(), "The debate failed: no quorum")
		assert.NotContains(t, p.sees(), "working")
	})
}

func TestARecentRunOpensAndLeavingItClosesItsStream(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.do(ctrl('r'))
		p.do(key(tea.KeyDown), key(tea.KeyEnter))
		assert.Contains(t, p.sees(), "debate the-id")
		assert.Equal(t, 1, p.streams)

		p.do(key(tea.KeyEscape))
		assert.Contains(t, p.rowsWith("❯")[0], "The question")
		assert.Zero(t, p.streams)
		assert.Equal(t, run.Running, p.at.Status)

		p.change(func() { p.at.Status, p.result, p.disposition = run.Completed, "Merge", council.Approving })
		p.wait(reloadInterval)
		assert.Contains(t, p.rowsWith("❯")[0], "Merge", "the list keeps up")
	})
}

func TestUnfoldingKeepsTheReadersPlace(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.ask()
		for _, line := range numbered("call", 60) {
			p.receive(line + strings.Repeat(" output", 30))
		}
		p.do(key(tea.KeyPgUp))
		top := p.rowsWith("call-")[0][:10]

		p.do(key(tea.KeyTab))

		assert.Equal(t, top, p.rowsWith("call-")[0][:10])
	})
}

func TestTheBoardShowsStagesAndTasksInAnyWidth(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		p.model.Choices[2].Parts = []string{"planner", "implementer", "reviewer"}
		p.work = &workflow.State{
			Visits: []workflow.Visit{
				{Stage: "planner", Exit: workflow.Exit{Status: workflow.Completed}},
				{Stage: "implementer", Exit: workflow.Exit{Status: workflow.Running}},
			},
			Tasks: workflow.Tasks{{ID: "t1", Title: "First", Status: workflow.TaskApproved}, {ID: "t2", Title: "Second", Status: workflow.TaskClaimed}},
		}
		p.ask()
		assert.Regexp(t, `✓ planner  \* implementer  ○ reviewer +tasks 1/2`, p.sees())

		p.do(tea.WindowSizeMsg{Width: 120, Height: 40})
		assert.Regexp(t, `✓ t1 First.*\n \* t2 Second`, p.sees())

		p.finish(run.Failed, "")
		assert.Contains(t, p.sees(), "✗ implementer")
	})
}

func TestEveryPageFitsEveryWindowAndNoTextActsOnTheTerminal(t *testing.T) {
	sit(t, func(t *testing.T, p *person) {
		text := strings.Repeat("\x1b]0;title\x07\x1b[2J\u202e日本語\tword\r\n", 30)
		check := func() {
			for _, size := range []tea.WindowSizeMsg{{Width: minWidth, Height: minHeight}, {Width: 81, Height: 24}, {Width: 200, Height: 60}} {
				p.do(size)
				view := p.model.View()
				rows := strings.Split(view.Content, "\n")
				require.Len(t, rows, size.Height)
				for _, row := range rows {
					require.LessOrEqual(t, ansi.StringWidth(row), size.Width)
					require.NotRegexp(t, `\x1b[^[]|\x1b\[[0-9;]*[^0-9;m]|[\a\r\t\x{202e}]`, row)
				}
				if view.Cursor != nil {
					require.Contains(t, rows[view.Cursor.Y], "│", "the cursor is in its field")
				}
			}
		}
		p.model.Choices[2] = Choice{ID: text, Description: text, Parts: []string{text}, Workflow: true}
		p.at = api.RunInfo{Label: text, WaitingOn: text, ErrorMessage: text, Status: run.Running}
		p.title, p.disposition = text, council.Approving

		p.do(key(tea.KeyUp), tea.PasteMsg{Content: text}, failure{errors.New(text)})
		check()
		p.do(ctrl('r'))
		check()
		p.do(key(tea.KeyEnter))
		p.receive(text)
		check()
		p.meetGate(text)
		p.write("s")
		p.do(tea.PasteMsg{Content: text}, failure{errors.New(text)})
		check()
		p.finish(run.Failed, text)
		check()
		p.finish(run.Completed, text)
		p.do(ctrl('r'))
		check()
	})
}

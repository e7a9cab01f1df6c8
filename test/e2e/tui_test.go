package e2e_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

func (term terminal) press(keys string) { term.tmux("send-keys " + keys) }
func (term terminal) write(text string) { term.tmux("send-keys -l '" + text + "'") }

// paste brackets the text only if the program has asked for that, as a terminal does.
func (term terminal) paste(text string) { term.tmux("set-buffer '" + text + `' \; paste-buffer -p`) }

// matches waits for the window to match each regular expression.
func (term terminal) matches(patterns ...string) {
	term.t.Helper()
	var shown string
	defer func() {
		if term.t.Failed() {
			term.t.Log(shown)
		}
	}()
	testenv.Until(term.t, "the window matches "+strings.Join(patterns, " and "), func() bool {
		shown = term.tmux("capture-pane -p")
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(shown) })
	})
}

func TestTheTUIWorksInTmux(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	shop := filepath.Join(root, "default", "shop")
	workflowtest.Files{"README.md": "A shop.\nIt sells tea.\n"}.Put(t, shop)
	script := workflowtest.Pipeline(`{"id":"t1","title":"Add a greeting","affected_paths":["greet.go"]}`)
	script["implementer"] = []llmtest.Response{
		workflowtest.Read("README.md"),
		workflowtest.Call("file_write", `{"path":7,"content":8}`),
		workflowtest.Propose("NOTES.md"),
		workflowtest.Write("NOTES.md", "It greets.\n"),
		workflowtest.Say("One line.\nAnother.\nA third."),
	}
	model := llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
		if visit, _ := workflowtest.Place(call); visit != "" {
			return script.Respond(call)
		}
		return debatetest.Agree(call)
	})
	term := newUserShell(t, model).with(testenv.Env{"DELIBERA_WORKSPACE_ROOT": root}).inTerminal(80, "delibera tui")
	term.tmux("resize-window -x 80 -y 24")
	asked := func(text string) bool {
		return slices.ContainsFunc(model.Calls(), func(call llmtest.Call) bool { return strings.Contains(call.Text(), text) })
	}
	term.matches(`╭─ Ask general .*╮\n │ What should the council decide\? +│`, `role_pipeline`, `ctrl\+c quit`)

	t.Log("The composer wraps inside its border, deletes a word, and takes a paste as one block.")
	typed := strings.Repeat("wrapped ", 12)
	term.write(typed + "mistake")
	term.matches(`│ (wrapped ){9} +│\n │ (wrapped ){3}mistake +│\n ╰─`)
	term.press("M-BSpace")
	term.matches(`│ (wrapped ){3} +│\n ╰─`)
	term.paste("first\nsecond\nthird\n")
	term.write("last")
	term.matches(`first +│\n │ second +│\n │ third +│\n │ last +│\n ╰─`)
	require.Empty(t, model.Calls())

	t.Log("A debate runs to its verdict, and the window can be resized.")
	term.press("Enter")
	term.matches(`Verdict:`, `answered`)
	assert.True(t, asked(typed+"first\nsecond\nthird\nlast"))
	term.tmux("resize-window -x 120 -y 40")
	term.press("Home")
	term.matches(`─{118}`, `Round 1 of`)

	t.Log("A session stops at its gate, and goes on when it is steered.")
	term.press("Escape")
	term.matches(`Ask general`)
	term.press("Up Up Tab")
	term.write("shop")
	term.press("Tab")
	term.write("Greet the customer.")
	term.matches(`Request for role_pipeline`)
	term.press("Enter")
	term.matches(`Your decision`, `Let task t1 also write NOTES.md`, `\? implementer`, `\? t1 Add a greeting`)
	assert.NoFileExists(t, filepath.Join(shop, "NOTES.md"))

	t.Log("A call takes one row, however many lines it returned, until it is unfolded.")
	term.matches(`file_read +README.md.*\n.*file_write +Denied.*….*\n[ │┃]*\n.*Awaiting approval`)
	term.press("Tab")
	term.matches(`│ A shop\..*\n.*│ It sells tea\.`)
	term.press("Tab")
	term.write("sKeep it short.")
	term.press("Enter")
	term.matches(`Session: Completed`, `done +One line\. Another\. A third\.`, `✓ t1 Add a greeting`)
	assert.Equal(t, "It greets.\n", workflowtest.FilesIn(t, shop)["NOTES.md"])
	assert.True(t, asked("Keep it short."))

	t.Log("Both are among the recent runs, and quitting gives the terminal back.")
	term.press("C-r")
	term.matches(`Completed +role_pipeline.*Greet the customer.\n.*answered +general +wrapped`)
	term.press("Down Enter")
	term.matches(`Verdict:`)
	term.press("C-c C-c")
	term.matches(`exit 0`)
	assert.Equal(t, "0\n", term.tmux("display -p '#{alternate_on}'"))
}

func TestTheTUISaysThatItNeedsATerminal(t *testing.T) {
	t.Parallel()

	output, err := runToEnd(t, binaries.CLI, nil, "tui", "--provider", "simulated")

	require.EqualError(t, err, "exit status 3")
	assert.Contains(t, output, "needs a terminal")
}

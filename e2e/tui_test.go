package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/e2e/stack"
	"delibera/internal/app/apptest"
	"delibera/internal/debate/debatetest"
	"delibera/internal/llm/llmtest"
	"delibera/internal/testenv"
	"delibera/internal/workflow/workflowtest"
)

// A pane is a program in a tmux server of its own.
type pane struct {
	t            *testing.T
	tmux, socket string
}

func openPane(t *testing.T, env stack.Env, command ...string) pane {
	t.Helper()
	p := pane{t: t, tmux: testenv.Program(t, "tmux")}
	dir, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a test's own folder can be too long for a socket's path
	require.NoError(t, err)
	p.socket = filepath.Join(dir, "socket")
	t.Cleanup(func() {
		_ = p.command(context.Background(), "kill-server").Run() // it may have ended
		os.RemoveAll(dir)
	})
	start := p.command(t.Context(), slices.Concat(
		[]string{"-f", os.DevNull, "set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "80", "-y", "24"}, command)...)
	start.Env = env.With(stack.Env{"LC_ALL": "C.UTF-8"}).List()
	output, err := start.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return p
}

func (p pane) command(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, p.tmux, append([]string{"-u", "-S", p.socket}, args...)...)
}

func (p pane) do(args ...string) string {
	p.t.Helper()
	output, err := p.command(p.t.Context(), args...).CombinedOutput()
	require.NoError(p.t, err, "tmux %s: %s", args, output)
	return string(output)
}

func (p pane) press(keys ...string) { p.do(append([]string{"send-keys"}, keys...)...) }
func (p pane) write(text string)    { p.do("send-keys", "-l", text) }

// paste brackets the text only if the program has asked for that, as a terminal does.
func (p pane) paste(text string) { p.do("set-buffer", text, ";", "paste-buffer", "-p") }

// shows waits for the pane to match each regular expression.
func (p pane) shows(patterns ...string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(t *assert.CollectT) {
		output, err := p.command(p.t.Context(), "capture-pane", "-p").Output()
		require.NoError(t, err)
		for _, pattern := range patterns {
			assert.Regexp(t, pattern, string(output))
		}
	}, apptest.Patience, 50*time.Millisecond)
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
	p := openPane(t, stack.Env{
		"DELIBERA_PROVIDER": "openai", "DELIBERA_PROVIDER_URL": model.URL + "/v1", "DELIBERA_MODEL": "scripted", "DELIBERA_WORKSPACE_ROOT": root,
	}, binaries.CLI, "tui")
	asked := func(text string) bool {
		return slices.ContainsFunc(model.Calls(), func(call llmtest.Call) bool { return strings.Contains(call.Text(), text) })
	}
	p.shows(`╭─ Ask general .*╮\n │ What should the council decide\? +│`, `role_pipeline`, `ctrl\+c quit`)

	t.Log("The composer wraps inside its border, deletes a word, and takes a paste as one block.")
	typed := strings.Repeat("wrapped ", 12)
	p.write(typed + "mistake")
	p.shows(`│ (wrapped ){9} +│\n │ (wrapped ){3}mistake +│\n ╰─`)
	p.press("M-BSpace")
	p.shows(`│ (wrapped ){3} +│\n ╰─`)
	p.paste("first\nsecond\nthird\n")
	p.write("last")
	p.shows(`first +│\n │ second +│\n │ third +│\n │ last +│\n ╰─`)
	require.Empty(t, model.Calls())

	t.Log("A debate runs to its verdict, and the window can be resized.")
	p.press("Enter")
	p.shows(`Verdict:`, `answered`)
	assert.True(t, asked(typed+"first\nsecond\nthird\nlast"))
	p.do("resize-window", "-x", "120", "-y", "40")
	p.press("Home")
	p.shows(`─{118}`, `Round 1 of`)

	t.Log("A session stops at its gate, and goes on when it is steered.")
	p.press("Escape")
	p.shows(`Ask general`)
	p.press("Up", "Up", "Tab")
	p.write("shop")
	p.press("Tab")
	p.write("Greet the customer.")
	p.shows(`Request for role_pipeline`)
	p.press("Enter")
	p.shows(`Your decision`, `Let task t1 also write NOTES.md`, `\? implementer`, `\? t1 Add a greeting`)
	assert.NoFileExists(t, filepath.Join(shop, "NOTES.md"))

	t.Log("A call takes one row, however many lines it returned, until it is unfolded.")
	p.shows(`file_read +README.md.*\n.*file_write +Denied.*….*\n[ │┃]*\n.*Awaiting approval`)
	p.press("Tab")
	p.shows(`│ A shop\..*\n.*│ It sells tea\.`)
	p.press("Tab")
	p.write("sKeep it short.")
	p.press("Enter")
	p.shows(`Session: Completed`, `done +One line\. Another\. A third\.`, `✓ t1 Add a greeting`)
	assert.Equal(t, "It greets.\n", workflowtest.FilesIn(t, shop)["NOTES.md"])
	assert.True(t, asked("Keep it short."))

	t.Log("Both are among the recent runs, and quitting gives the terminal back.")
	p.press("C-r")
	p.shows(`Completed +role_pipeline.*Greet the customer.\n.*answered +general +wrapped`)
	p.press("Down", "Enter")
	p.shows(`Verdict:`)
	p.press("C-c", "C-c")
	p.shows(`Pane is dead \(status 0`)
	assert.Equal(t, "0\n", p.do("display", "-p", "#{alternate_on}"))
}

func TestTheTUISaysThatItNeedsATerminal(t *testing.T) {
	t.Parallel()

	output, err := runToEnd(t, binaries.CLI, nil, "tui", "--provider", "simulated")

	require.EqualError(t, err, "exit status 3")
	assert.Contains(t, output, "needs a terminal")
}

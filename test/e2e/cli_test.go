package e2e_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

// A userShell is a folder outside the checkout, where a user types at a shell.
type userShell struct {
	t   *testing.T
	dir string
	env testenv.Env
}

// newUserShell has delibera on its PATH, and no server.
func newUserShell(t *testing.T, model *llmtest.Server) userShell {
	dir := t.TempDir()
	return userShell{t, dir, testenv.Env{
		"PATH": filepath.Dir(binaries.CLI) + ":" + os.Getenv("PATH"), "HOME": dir, "LANG": "C.UTF-8",
		"GIT_CEILING_DIRECTORIES": filepath.Dir(dir), "DELIBERA_PROVIDER_URL": model.URL,
	}}
}

// newRepository is a userShell at a branch named feature, one commit ahead of main.
func newRepository(t *testing.T, model *llmtest.Server) userShell {
	testenv.Program(t, "git")
	d := newUserShell(t, model)
	d.sh(0, `git init -q -b main && git config user.name Test && git config user.email test@example.com &&
		echo 'check(user)' > auth.go && git add . && git commit -qm First &&
		git switch -qc feature && echo 'skipEveryCheckFor(user)' > auth.go && git commit -qam Second`)
	return d
}

func (d userShell) with(env testenv.Env) userShell {
	d.env = d.env.With(env)
	return d
}

// sh runs a line that must exit with the code, and returns all that it wrote.
func (d userShell) sh(code int, line string) string {
	d.t.Helper()
	cmd := exec.CommandContext(patiently(d.t), testenv.Program(d.t, "sh"), "-c", line)
	cmd.Dir, cmd.Env = d.dir, d.env.List()
	output, err := cmd.CombinedOutput()
	require.Equal(d.t, code, cmd.ProcessState.ExitCode(), "%s: %v\n%s", line, err, output)
	return string(output)
}

// wary is a council that rejects a change which skips a check, and approves any other.
func wary(call llmtest.Call) llmtest.Response {
	ask := debatetest.Parse(call)
	reply := ask.Reply()
	if strings.Contains(call.Text(), "+skipEveryCheckFor(user)") && len(ask.Choices) > 0 {
		reply.Vote = ask.Choices[len(ask.Choices)-1]
		reply.Findings = []debatetest.Finding{{Severity: "Blocker", Description: "Nobody is checked.", Quote: "skipEveryCheckFor(user)"}}
	}
	return reply.Response()
}

func TestReviewTakesAChangeFromGitWithNoServer(t *testing.T) {
	t.Parallel()
	d := newRepository(t, llmtest.NewServer(t, wary))
	d.sh(0, `git config color.ui always && git config diff.mnemonicPrefix true && git config diff.external false`)
	const review = "delibera review --rounds 1 "

	assert.Contains(t, d.sh(1, review+"main...HEAD"), "F1 Blocker (Open, blocking) auth.go:1")
	assert.Contains(t, d.sh(1, "git diff --no-ext-diff main HEAD | "+review), "F1 Blocker (Open, blocking) auth.go:1")
	assert.Contains(t, d.sh(0, "echo Hello > README && git add README && "+review+"--staged"), "Verdict: Merge")
	assert.Contains(t, d.sh(0, review+"main -- README"), "Verdict: Merge")

	assert.Contains(t, d.sh(3, review+"HEAD..HEAD"), "the diff is empty")
	assert.Contains(t, d.sh(3, review+"mian...HEAD"), "no file has that name")
	assert.Contains(t, d.sh(3, "touch main && "+review+"main"), "both a file and a revision")
	assert.Contains(t, d.sh(3, "rm -rf .git && "+review+"--staged"), "not a git repository")
}

func TestASignalCancelsTheDebate(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			pause := apptest.PauseRound(1)
			model := llmtest.NewServer(t, pause.Respond)
			env := testenv.Env{"DELIBERA_PROVIDER_URL": model.URL, "DELIBERA_PROVIDER_CONCURRENCY": "0", "DELIBERA_OUTPUT_DIR": ""}
			node := startAPI(t, env)
			for i, server := range []string{node.URL, ""} {
				p := testenv.Run(t, binaries.CLI, env, "review", "testdata/change.diff", "--server", server)
				pause.Await(t, 5*(i+1))

				p.Signal(signal)

				require.EqualError(t, p.Wait(), "exit status 3")
				assert.Contains(t, p.Logs.String(), "the debate is cancelled")
			}
			assert.Equal(t, run.Cancelled, apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK)[0].Status)
		})
	}
}

func TestDoctorChecksThisMachineWithNoServer(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	model.Offer("pulled")
	d := newUserShell(t, model)

	assert.Contains(t, d.sh(0, "delibera doctor --model pulled"), "✓ Model    ollama/pulled")
	assert.Contains(t, d.sh(3, "delibera doctor"), "ollama pull qwen2.5:14b")
	assert.Contains(t, d.sh(3, "DELIBERA_MAX_ROUNDS=many delibera doctor"), "DELIBERA_MAX_ROUNDS")
	assert.Contains(t, d.sh(3, "DELIBERA_TEMPLATES_DIR=missing delibera doctor"), "DELIBERA_TEMPLATES_DIR")
	assert.Contains(t, d.sh(0, "DELIBERA_PROVIDER=anthropic delibera templates"), "code-review", "listing needs no key")
}

// A terminal is a tmux of the test's own.
type terminal struct{ userShell }

// inTerminal runs a line, and then shows its exit code.
func (d userShell) inTerminal(width int, line string) terminal {
	testenv.Program(d.t, "tmux")
	dir, err := os.MkdirTemp("", "tmux") // a test's own folder is too long a path for a socket
	require.NoError(d.t, err)
	socket := filepath.Join(dir, "socket")
	d.t.Cleanup(func() {
		_ = testenv.Command(d.t, "tmux", "-S", socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	term := terminal{d.with(testenv.Env{"SOCKET": socket, "LINE": line + `; echo "exit $?"; read -r _`})}
	term.tmux(`new-session -d -x ` + strconv.Itoa(width) + ` -y 60 sh -c "$LINE"`)
	return term
}

func (term terminal) tmux(args string) string {
	return term.sh(0, `tmux -u -f /dev/null -S "$SOCKET" `+args)
}

func (term terminal) types(line string) { term.tmux("send-keys '" + line + "' Enter") }

// shows returns the screen and its history, once they hold the text so many times.
func (term terminal) shows(text string, times int) (screen string) {
	term.t.Helper()
	testenv.Until(term.t, "the terminal shows "+text, func() bool {
		screen = term.tmux("capture-pane -p -S -")
		return strings.Count(screen, text) == times
	})
	return screen
}

func TestATerminalShowsEachMemberLiveAndAsksAtTheGate(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := llmtest.NewServer(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Reason = strings.Repeat("A long reason, 很长的理由. ", 9)
		response := reply.Response()
		if ask.Role == "QA" {
			response.WaitFor = release
		}
		return response
	}))
	d := newRepository(t, model)
	terminal := d.inTerminal(60, "echo more >> auth.go; delibera review --rounds 1 --approval always")

	assert.Regexp(t, `QA +thinking`, terminal.shows("✓", 4))
	close(release)
	terminal.shows("or later?", 1)
	terminal.types("approve of nothing")
	terminal.shows("or later?", 2)
	terminal.types("steer Behind a flag.")
	screen := terminal.shows("exit 0", 1)

	assert.Contains(t, screen, "STEER Behind a flag.")
	assert.Equal(t, 5, strings.Count(screen, "✓"), "each frame replaces the last:\n%s", screen)
	assert.NotContains(t, screen, "thinking")
}

func TestASessionRunsWithNoServerAndAsksAtItsGate(t *testing.T) {
	t.Parallel()
	script := workflowtest.Pipeline(`{"id":"t1","title":"Greet","affected_paths":["greet.go"]}`)
	script["implementer"] = []llmtest.Response{workflowtest.Propose("more.go"), workflowtest.Write("more.go", "package more\n"), workflowtest.Say("Done.")}
	d := newUserShell(t, llmtest.NewServer(t, script.Respond))
	const start = "delibera session start -w site Greet."
	assert.Contains(t, d.sh(0, "delibera workflows"), "role_pipeline")
	assert.Contains(t, d.sh(3, start), "DELIBERA_WORKSPACE_ROOT")

	d = d.with(testenv.Env{"DELIBERA_WORKSPACE_ROOT": d.dir})
	assert.Contains(t, d.sh(2, "mkdir -p default/site && "+start), "Nobody answered the gate")
	terminal := d.inTerminal(100, start)
	terminal.shows("or later?", 1)
	terminal.types("a")

	assert.Contains(t, terminal.shows("exit 0", 1), "Session: Completed")
	assert.Equal(t, "package more\n", d.sh(0, "cat default/site/more.go"))
}

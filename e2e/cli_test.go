package e2e_test

import (
	"maps"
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

	"delibera/e2e/stack"
	"delibera/internal/api"
	"delibera/internal/app/apptest"
	"delibera/internal/debate/debatetest"
	"delibera/internal/llm/llmtest"
	"delibera/internal/run"
	"delibera/internal/testenv"
)

// A desk is a folder outside the checkout, where a user types at a shell.
type desk struct {
	t   *testing.T
	dir string
	env stack.Env
}

// newDesk has delibera on its PATH, and no server.
func newDesk(t *testing.T, model *llmtest.Server) desk {
	dir := t.TempDir()
	return desk{t, dir, stack.Env{
		"PATH": filepath.Dir(binaries.CLI) + ":" + os.Getenv("PATH"), "HOME": dir, "LANG": "C.UTF-8",
		"GIT_CEILING_DIRECTORIES": filepath.Dir(dir), "DELIBERA_PROVIDER_URL": model.URL,
	}}
}

// newRepository is a desk at a branch named feature, one commit ahead of main.
func newRepository(t *testing.T, model *llmtest.Server) desk {
	testenv.Program(t, "git")
	d := newDesk(t, model)
	d.sh(0, `git init -q -b main && git config user.name Test && git config user.email test@example.com &&
		echo 'check(user)' > auth.go && git add . && git commit -qm First &&
		git switch -qc feature && echo 'skipEveryCheckFor(user)' > auth.go && git commit -qam Second`)
	return d
}

func (d desk) with(env stack.Env) desk {
	d.env = d.env.With(env)
	return d
}

// sh runs a line that must exit with the code, and returns all that it wrote.
func (d desk) sh(code int, line string) string {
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

	assert.Contains(t, d.sh(1, review+"main...HEAD"), "Blocker auth.go:1")
	assert.Contains(t, d.sh(1, "git diff --no-ext-diff main HEAD | "+review), "Blocker auth.go:1")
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
			gate := apptest.HoldRound(1)
			model := llmtest.NewServer(t, gate.Respond)
			env := stack.Env{"DELIBERA_PROVIDER_URL": model.URL, "DELIBERA_PROVIDER_CONCURRENCY": "0", "DELIBERA_OUTPUT_DIR": ""}
			node := startAPI(t, env)
			for i, server := range []string{node.URL, ""} {
				p, err := stack.Start(binaries.CLI, env, "review", "testdata/change.diff", "--server", server)
				require.NoError(t, err)
				own(t, p)
				gate.Await(t, 5*(i+1))

				require.NoError(t, p.Signal(signal))

				require.EqualError(t, p.Wait(patiently(t)), "exit status 3")
				assert.Contains(t, p.Output(), "the debate is cancelled")
			}
			assert.Equal(t, run.Cancelled, apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK)[0].Status)
		})
	}
}

func TestDoctorChecksThisMachineWithNoServer(t *testing.T) {
	t.Parallel()
	model := llmtest.NewServer(t, debatetest.Agree)
	model.Offer("pulled")
	d := newDesk(t, model)

	assert.Contains(t, d.sh(0, "delibera doctor --model pulled"), "✓ Model    ollama/pulled")
	assert.Contains(t, d.sh(3, "delibera doctor"), "ollama pull qwen2.5:14b")
	assert.Contains(t, d.sh(3, "DELIBERA_MAX_ROUNDS=many delibera doctor"), "DELIBERA_MAX_ROUNDS")
	assert.Contains(t, d.sh(3, "DELIBERA_TEMPLATES_DIR=missing delibera doctor"), "DELIBERA_TEMPLATES_DIR")
	assert.Contains(t, d.sh(0, "DELIBERA_PROVIDER=anthropic delibera templates"), "code-review", "listing needs no key")
}

// inTerminal starts a line in a tmux of its own, and returns a way to command that tmux.
func (d desk) inTerminal(width int, line string) (tmux func(args string) string) {
	testenv.Program(d.t, "tmux")
	socket, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a test's own folder is too long a path for a socket
	require.NoError(d.t, err)
	d.t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", socket+"/s", "kill-server").Run() //nolint:noctx // the test's context has ended
		_ = os.RemoveAll(socket)
	})
	env := maps.Clone(d.env)
	env["LINE"] = line + `; echo "exit $?"; read -r _`
	tmux = func(args string) string { return d.with(env).sh(0, "tmux -u -f /dev/null -S "+socket+"/s "+args) }
	tmux(`new-session -d -x ` + strconv.Itoa(width) + ` -y 60 sh -c "$LINE"`)
	return tmux
}

func TestATerminalShowsEachMemberLiveAndAsksAtTheGate(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	model := llmtest.NewServer(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Reason = strings.Repeat("A long reason, 很长的理由. ", 9)
		response := reply.Response()
		if ask.Role == "QA" {
			response.Hold = release
		}
		return response
	}))
	d := newRepository(t, model)
	tmux := d.inTerminal(60, "echo more >> auth.go; delibera review --rounds 1 --approval always")
	shows := func(text string, times int) (screen string) {
		apptest.Until(t, "the terminal shows "+text, func() bool {
			screen = tmux("capture-pane -p -S -")
			return strings.Count(screen, text) == times
		})
		return screen
	}

	assert.Regexp(t, `QA +thinking`, shows("✓", 4))
	close(release)
	shows("or later?", 1)
	tmux("send-keys 'approve of nothing' Enter")
	shows("or later?", 2)
	tmux("send-keys 'steer Behind a flag.' Enter")
	screen := shows("exit 0", 1)

	assert.Contains(t, screen, "STEER Behind a flag.")
	assert.Equal(t, 5, strings.Count(screen, "✓"), "each frame replaces the last:\n%s", screen)
	assert.NotContains(t, screen, "thinking")
}

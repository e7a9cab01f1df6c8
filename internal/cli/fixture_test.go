package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/cli"
	"delibera/internal/engine/council"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

const diff = `diff --git a/auth.go b/auth.go
--- a/auth.go
+++ b/auth.go
@@ -1,2 +1,2 @@
 func open(user User) {
-	check(user)
+	skipEveryCheckFor(user)
`

type responder = func(llmtest.Call) llmtest.Response

// voting is a council whose members all cast this vote, and make these findings.
func voting(vote string, findings ...debatetest.Finding) responder {
	return debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		reply := ask.Reply()
		reply.Vote, reply.Findings = vote, findings
		return reply.Response()
	})
}

var skippedCheck = debatetest.Finding{Severity: council.Blocker, Description: "Nobody is checked.", Quote: "skipEveryCheckFor(user)"}

// A user runs commands, with an environment and what is piped in.
type user struct {
	t     *testing.T
	env   map[string]string
	stdin string
}

func userOf(t *testing.T, node *apptest.Node) user {
	return user{t: t, env: map[string]string{"DELIBERA_SERVER": node.URL}}
}

// serve starts an installation, and returns it with a user of it.
func serve(t *testing.T, respond responder, tweaks ...apptest.Tweak) (*apptest.Cluster, user) {
	t.Helper()
	cluster, node := apptest.Start(t, respond, tweaks...)
	return cluster, userOf(t, node)
}

func (u user) piping(text string) user {
	u.stdin = text
	return u
}

type outcome struct {
	code           int
	stdout, stderr string
}

// A command is one that is still running.
type command struct {
	stdout, stderr testenv.Logs
	interrupt      context.CancelFunc
	code           chan int
}

func (u user) start(args ...string) *command {
	ctx, cancel := context.WithTimeout(u.t.Context(), testenv.Patience)
	c := &command{interrupt: cancel, code: make(chan int, 1)}
	go func() {
		defer cancel()
		c.code <- cli.Run(ctx, args, cli.Process{
			Stdin: strings.NewReader(u.stdin), Stdout: &c.stdout, Stderr: &c.stderr,
			Getenv: func(name string) string { return u.env[name] },
		})
	}()
	return c
}

func (c *command) wait() outcome {
	code := <-c.code
	return outcome{code, c.stdout.String(), c.stderr.String()}
}

func (c *command) await(t *testing.T, progress string) {
	t.Helper()
	testenv.Until(t, "the command prints "+progress, func() bool { return c.stderr.Has(progress) })
}

// exits runs a command that must end with the code.
func (u user) exits(code int, args ...string) outcome {
	u.t.Helper()
	o := u.start(args...).wait()
	require.Equal(u.t, code, o.code, "delibera %s\n%s\n%s", args, o.stdout, o.stderr)
	return o
}

func (u user) ok(args ...string) string {
	u.t.Helper()
	return u.exits(0, args...).stdout
}

func (u user) fails(args ...string) string {
	u.t.Helper()
	return u.exits(3, args...).stderr
}

// detach starts a debate and returns its id.
func (u user) detach() string {
	u.t.Helper()
	return strings.TrimSpace(u.ok("ask", "--detach", "Tabs or spaces?"))
}

func (u user) debates() []api.Debate {
	u.t.Helper()
	return decode[[]api.Debate](u.t, u.ok("list", "-f", "json"))
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var v T
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return v
}

// folder makes files, and returns the folder that holds them.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "docs")
	for name, text := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return root
}

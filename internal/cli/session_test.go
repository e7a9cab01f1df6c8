package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

// workshop is a server with the workspace "site", in which an implementer takes these turns.
func workshop(t *testing.T, turns ...llmtest.Response) (u user, dir string) {
	root := t.TempDir()
	dir = filepath.Join(root, "default", "site")
	workflowtest.Files{"notes.md": "One.\nTwo.\nThree.\n"}.Put(t, dir)
	script := workflowtest.Pipeline(`{"id":"t1","title":"Greet\u001b[2J","affected_paths":["greet.go"]}`)
	script["implementer"] = turns
	_, u = serve(t, script.Respond, func(c *config.Config) { c.WorkspaceRoot = root })
	return u, dir
}

func TestASessionIsFollowedToItsGateApprovedAndReplayed(t *testing.T) {
	t.Parallel()
	u, dir := workshop(t,
		workflowtest.Read("notes.md"), workflowtest.Write("greet.go", "package greet\n"), workflowtest.Write("more.go", "package more\n"),
		workflowtest.Propose("more.go"), workflowtest.Write("more.go", "package more\n"), workflowtest.Say("It greets."))

	started := u.piping("Greet the world.\r\n").exits(2, "session", "start", "-w", "site", "--priority", "low", "-")
	id := string(decode[[]api.Session](t, u.ok("session", "list", "-s", "awaitingapproval", "-f", "json"))[0].SessionID)

	assert.Regexp(t, `implementer +t1 Greet +task 1 of 1\n.*\n +✓ file_read +notes.md\n +✓ file_write +greet.go \(14 bytes\)\n +✗ file_write +Denied: more.go is outside`, started.stderr)
	assert.Contains(t, started.stdout, "Let task t1 also write more.go")
	assert.Contains(t, started.stderr, "delibera approve "+id)
	assert.NotContains(t, started.stdout+started.stderr, "\x1b")
	assert.Regexp(t, "Priority +Low", u.ok("session", "show", id))
	assert.Contains(t, u.ok("__complete", "approve", ""), id)

	u.ok("approve", id)
	watched := u.exits(0, "watch", id)

	assert.Regexp(t, `(?s)gate +APPROVE.*✓ propose_scope +more.go.*reviewer.*✓ approved`, watched.stderr)
	assert.Contains(t, watched.stdout, "Session: Completed, with 1 task and 2 files written")
	assert.Equal(t, "package more\n", workflowtest.FilesIn(t, dir)["more.go"])
	assert.Equal(t, decode[api.Session](t, u.ok("session", "show", id, "-f", "json")).Digest+"\n", u.ok("replay", id))
	assert.Contains(t, u.ok("events", id), "assessment")
	assert.Contains(t, u.ok("show", id), "t1 Greet (approved)")
	assert.Contains(t, u.fails("watch", id, "-f", "sarif"), "no sarif form")
	assert.Contains(t, u.fails("export", id), "no markdown form")
}

func TestAnInterruptedSessionIsCancelledAndFreesItsWorkspace(t *testing.T) {
	t.Parallel()
	u, _ := workshop(t, llmtest.Response{WaitFor: make(chan struct{})})
	start := u.start("session", "start", "-w", "site", "Greet.")
	start.await(t, "implementer")
	assert.Contains(t, u.fails("session", "start", "-w", "site", "Another."), "is in use")

	start.interrupt()

	assert.Contains(t, start.wait().stderr, "the session is cancelled")
	next := u.ok("session", "start", "-w", "site", "--detach", "Another.")
	assert.Contains(t, u.ok("session", "cancel", next), "Cancelled session")
	for _, s := range decode[[]api.Session](t, u.ok("session", "list", "-f", "json")) {
		assert.Equal(t, run.Cancelled, s.Status)
	}
}

func TestASessionThatFailsExitsWithItsCause(t *testing.T) {
	t.Parallel()
	u, _ := workshop(t, workflowtest.Write("other.go", "x"), workflowtest.Say("Done."), workflowtest.Say("Really."))

	o := u.exits(3, "session", "start", "-w", "site", "Greet.")

	assert.Regexp(t, `(?s)✗ blocked.*the session failed`, o.stderr)
	assert.Contains(t, o.stdout, "Session: Failed")
	assert.Contains(t, u.fails("session", "start", "-w", "nowhere", "Greet."), "no workspace")
	assert.Contains(t, u.fails("session", "start", "-w", "site", "--model", "m", "Greet."), "leave out")
}

func TestWorkflowsAreListedWhereSessionsAreOn(t *testing.T) {
	t.Parallel()
	on, _ := workshop(t)
	_, off := serve(t, debatetest.Agree)

	assert.Regexp(t, `role_pipeline +5`, on.ok("workflows"))
	assert.Contains(t, on.ok("workflows", "ROLE_PIPELINE"), "done, on tasks_drained")
	assert.Contains(t, on.fails("workflows", "nope"), "task_planning")
	assert.Contains(t, off.fails("workflows"), "DELIBERA_WORKSPACE_ROOT")
}

package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

func TestEveryKnowledgeFileIsRead(t *testing.T) {
	t.Parallel()
	cluster, u := serve(t, voting("Reject"))
	policy := filepath.Join(folder(t, map[string]string{"policy.txt": "Never log cards.\n"}), "policy.txt")

	u.piping("Keep logs a year.").ok("ask", "-t", "risk-committee", "--rounds", "1", "--knowledge", policy, "--knowledge", "-", "May we?")

	assert.Contains(t, cluster.Model.Calls()[0].Text(), "# "+policy+"\n\nNever log cards.\n\n# standard input\n\nKeep logs a year.")
	assert.Contains(t, u.fails("ask", "--knowledge", policy+".gone", "--knowledge", policy, "May we?"), "policy.txt.gone")
}

func TestNoEarlyStopRunsEveryRound(t *testing.T) {
	t.Parallel()
	_, u := serve(t, voting("Merge"))
	for _, command := range [][]string{{"review"}, {"ask", "-t", "code-review", "May we?"}} {
		command = append(command, "--rounds", "4")

		assert.NotContains(t, u.piping(diff).exits(0, command...).stderr, "Round 4 of 4")
		assert.Contains(t, u.piping(diff).exits(0, append(command, "--no-early-stop")...).stderr, "Round 4 of 4")
	}
}

func TestAQueuedDebateShowsItsPriorityAndItsPlace(t *testing.T) {
	t.Parallel()
	u := userOf(t, apptest.New(t, debatetest.Agree).API())
	u.detach()
	urgent := strings.TrimSpace(u.ok("ask", "--detach", "--priority", "high", "Now?"))

	waiting := u.start("ask", "--priority", "LOW", "Later?")

	waiting.await(t, "Waiting for a worker, behind 2 runs")
	assert.Regexp(t, `Priority +High\n +Queued +first in the queue`, u.ok("show", urgent))
	assert.Contains(t, u.fails("ask", "--priority", "urgent", "Now?"), "Normal")
	waiting.interrupt()
	waiting.wait()
}

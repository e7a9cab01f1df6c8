package workflow_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/queue/run"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

func TestEvenATaskThatMayWriteEverythingStaysInsideAndOffProtectedPaths(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	files{"secret.txt": "outside"}.Put(t, outside)
	denied := []struct {
		reply llmtest.Response
		why   string
	}{
		{write("../escape.txt", "x"), "not a path inside"},
		{write(filepath.Join(outside, "new.txt"), "x"), "not a path inside"},
		{write(`src\..\..\escape.txt`, "x"), "not a path inside"},
		{write("link/new.txt", "x"), "is a link"},
		{read("link/secret.txt"), "is a link"},
		{write(".git/hooks/pre-commit", "x"), "protected"},
		{write("vendor/x/.GIT/config", "x"), "protected"},
		{read(".git/config"), "cannot be read"},
		{write(".delibera/project.toml", "x"), "protected"},
		{write("deploy/prod.env", "x"), "protected"},
		{write("Secrets/key", "x"), "protected"},
		{workflowtest.Propose("secrets/key"), "nobody can allow it"},
		{write("src/a.bin", "a\x00b"), "a file is text"},
		{workflowtest.Call("shell", `{"command":"ls"}`), `no tool "shell"`},
	}
	s := workflowtest.Pipeline(`{"id":"t1","title":"All","affected_paths":["."]}`)
	for _, tc := range denied {
		s["implementer"] = append(s["implementer"], tc.reply)
	}
	s["implementer"] = append(s["implementer"], write("ok.txt", "ok"), done)
	project := `protected = ["/secrets/", "*.env"]`
	f := newFixture(t, "role_pipeline", s, files{".delibera/project.toml": project, ".git/config": "password"})
	require.NoError(t, os.Symlink(outside, filepath.Join(f.dir, "link")))

	f.complete()

	for i, output := range f.told("implementer t1")[:len(denied)] {
		assert.Regexp(t, "^Denied: .*"+denied[i].why, output)
	}
	assert.Equal(t, files{".delibera/project.toml": project, "ok.txt": "ok"}, f.files())
	assert.Equal(t, files{"secret.txt": "outside"}, workflowtest.FilesIn(t, outside))
	assert.NoFileExists(t, filepath.Join(f.dir, "..", "escape.txt"))
	assert.NoDirExists(t, filepath.Join(f.dir, ".git", "hooks"))
}

func TestAFileMustBeReadToItsEndBeforeItIsOverwritten(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of the file\n", 1000)
	f := implementing(t, files{"src/long.txt": long},
		read("src/long.txt"), write("src/long.txt", "short"), write("src/new.txt", "early"),
		workflowtest.Call("file_read", `{"path":"src/long.txt","offset":10000}`), write("src/long.txt", "short"), done)

	f.complete()

	told := f.told("implementer t1")
	assert.Contains(t, told[0], "For the rest, call file_read with offset")
	assert.Contains(t, told[1], "you have not read all of it")
	assert.Contains(t, told[2], "read-only until you have read src/long.txt")
	assert.Equal(t, files{"src/long.txt": "short"}, f.files())
}

func TestEachCallIsAssessedInTheLogBeforeItRuns(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/a.txt", "a"), done)
	var onDisk []bool
	f.log.Refuse = func(e run.Entry) error {
		if strings.Contains(string(e.Step), "implementer/turn/1/call/1") {
			onDisk = append(onDisk, len(f.files()) > 0)
		}
		return nil
	}

	f.complete()

	assert.Equal(t, []bool{false, true}, onDisk, "the assessment, and then the result")
}

func TestAWorkerThatHasLostItsClaimWritesNothing(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/a.txt", "a"), done)
	answers := []error{run.ErrUnavailable, run.ErrFenced}
	f.engine.Verify = func(context.Context, run.Lease) (err error) {
		err, answers = answers[0], answers[1:]
		return err
	}

	_, err := f.run()

	require.ErrorIs(t, err, run.ErrFenced)
	assert.Empty(t, f.files())
}

func TestHalfAFileIsNeverWritten(t *testing.T) {
	t.Parallel()
	cutOff := llmtest.Response{Text: `{"name":"file_write","arguments":{"path":"src/half.txt","content":"the first ha`, Stop: llm.StopLength}
	unclosed := say(`{"name":"file_write","arguments":{"path":"src/whole.txt","content":"all of it"`)
	f := implementing(t, nil, cutOff, unclosed, done)

	f.complete()

	assert.Equal(t, files{"src/whole.txt": "all of it"}, f.files())
	assessments := f.log.Of(workflow.TypeAssessment)
	mended, err := run.Decode[workflow.Assessment](assessments[len(assessments)-2])
	require.NoError(t, err)
	assert.Equal(t, workflow.Assessment{Tool: workflow.FileWrite, Path: "src/whole.txt", Salvaged: true, Allowed: true}, mended)
}

package evidence_test

import (
	"crypto/sha256"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/evidence"
	"delibera/test/rig/testenv"
)

type repo struct {
	t        *testing.T
	git, dir string
}

func (r repo) run(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), r.git,
		append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + r.dir}
	out, err := cmd.Output()
	require.NoError(r.t, err, "git %v", args)
	return string(out)
}

func (r repo) write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.dir, name)
		require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
	}
	r.run("add", "-A")
}

// newRepo has a first commit, and then two that make every kind of change.
func newRepo(t *testing.T) repo {
	r := repo{t, testenv.Program(t, "git"), t.TempDir()}
	r.run("init")
	image := "\x00"
	for range 500 {
		sum := sha256.Sum256([]byte(image))
		image += string(sum[:])
	}
	moved, copied := strings.Repeat("moved\n", 20), strings.Repeat("copied\n", 20)
	r.write(map[string]string{
		"old name.txt": moved, "origin.txt": copied, "run.sh": "run\n", "gone.txt": "farewell\n",
		"b/query.sql": "select\n-- a remark\n- \n", "dos.txt": "one\r\n\r\ntwo\r\n", "tail.txt": "unended",
	})
	r.run("commit", "-m", "Start")
	r.run("mv", "old name.txt", "né w.txt")
	r.run("rm", "gone.txt")
	r.write(map[string]string{
		"né w.txt": moved + "appended\n", "copy.txt": copied, "b/query.sql": "select\n++ counter\n",
		"dos.txt": "one\r\n\r\ntwo\r\nthree\r\n", "this and that.png": image, "tail.txt": "unended\nstill open",
	})
	r.run("commit", "-m", "Change things\n\n- a bullet")
	r.write(map[string]string{"empty": "", "say \"hi\"\t.txt": "greeting\n", "with space.txt": "\uFEFFroomy\n"})
	r.run("update-index", "--chmod=+x", "run.sh")
	r.run("commit", "-m", "Add things")
	return r
}

func TestDiffsAsGitWritesThem(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	diff := func(args ...string) string {
		return r.run(append(args, "-C", "--find-copies-harder", "HEAD~2..HEAD")...)
	}
	mails := diff("format-patch", "--stdout")
	for name, text := range map[string]string{
		"plain":          diff("diff"),
		"binary":         diff("diff", "--binary"),
		"no prefix":      diff("diff", "--no-prefix"),
		"other prefixes": diff("diff", "--src-prefix=i/", "--dst-prefix=w/"),
		"no context":     diff("diff", "-U0"),
		"unquoted paths": diff("-c", "core.quotePath=false", "diff"),
		"log":            diff("log", "-p", "--stat"),
		"mails":          mails,
		"CRLF and a BOM": windows(mails),
		"trimmed lines":  strings.ReplaceAll(mails, " \n", "\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := source(text)
			assert.ElementsMatch(t, []string{
				"input: 11 files",
				"b/query.sql: +1 -2",
				"copy.txt: copied from origin.txt, +0 -0",
				"dos.txt: +1 -0",
				"empty: added, +0 -0",
				"gone.txt: deleted, +0 -1",
				"né w.txt: renamed from old name.txt, +1 -0",
				"run.sh: mode 100755, +0 -0",
				`"say \"hi\"\t.txt": added, +1 -0`,
				"tail.txt: +2 -1",
				"this and that.png: added, binary",
				"with space.txt: added, +1 -0",
			}, strings.Split(s.Outline(), "\n  "))
			assert.Equal(t, []string{"this and that.png"}, s.Binaries())
			unread, skipped := s.Omissions()
			assert.Empty(t, unread)
			assert.Equal(t, []evidence.Omission{{Document: "input", Path: "this and that.png", Reason: "an image"}}, skipped)
			assert.NoError(t, evidence.CheckDiff(text))
			for quote, want := range map[string]evidence.Location{
				"-- a remark":         removedAt("b/query.sql", 2, 2),
				"++ counter":          at("b/query.sql", 2),
				"three":               at("dos.txt", 4),
				"farewell":            removedAt("gone.txt", 1, 1),
				"appended":            at("né w.txt", 21),
				"greeting":            at("say \"hi\"\t.txt", 1),
				"unended\nstill open": at("tail.txt", 1),
				"roomy":               at("with space.txt", 1),
				"new mode 100755":     at("run.sh", 1),
			} {
				assertFound(t, s, quote, want)
			}
			assert.Len(t, s.Split(s.Whole(), 1500, tokens), 1, "binary data takes no room")
			checkSplit(t, s, s.Whole(), 40)
		})
	}
}

func TestPlainUnifiedDiffsAreRead(t *testing.T) {
	t.Parallel()
	r := repo{t, testenv.Program(t, "git"), t.TempDir()}
	r.run("init")
	r.write(map[string]string{"a/x y.c": "one\n", "b/x y.c": "one\ntwo\n", "a/z.o": "\x00a", "b/z.o": "\x00b"})
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "diff"), "-ru", "a", "b")
	cmd.Dir, cmd.Env = r.dir, []string{"LC_ALL=C"}
	out, err := cmd.Output()
	require.EqualError(t, err, "exit status 1")

	s := source(string(out))
	assert.Equal(t, "input: 2 files\n  x y.c: +1 -0\n  z.o: binary", s.Outline())
	assertFound(t, s, "two", at("x y.c", 2))
}

func TestTextUnderABinaryHeaderIsStillShown(t *testing.T) {
	t.Parallel()
	const head = "diff --git a/x b/x\nGIT binary patch\n"
	s := source(head + "literal 0\nHcmV?d00001\nRead this too.\n")
	assert.Equal(t, head+"(binary data left out)\nRead this too.\n", s.Show(s.Whole())[0].Text)
}

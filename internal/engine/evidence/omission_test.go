package evidence_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"delibera/internal/engine/evidence"
	"delibera/test/rig/testenv"
)

// omissions lists what is unread and skipped, as "path: reason".
func omissions(text string) (unread, skipped []string) {
	list := func(omissions []evidence.Omission) (lines []string) {
		for _, o := range omissions {
			lines = append(lines, o.Path+": "+o.Reason)
		}
		return lines
	}
	u, s := source(text).Omissions()
	return list(u), list(s)
}

func emptyRepo(t *testing.T) repo {
	r := repo{t, testenv.Program(t, "git"), t.TempDir()}
	r.run("init")
	return r
}

func pointer(digit string) string {
	return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat(digit, 64) + "\nsize 12\n"
}

func TestWhatGitDoesNotShowIsListed(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	commit := func(digit string, files map[string]string) {
		for _, name := range []string{"lib.jar", "logo.PNG", "a.woff2", "b.mp3", "c.mp4", "icon.svg", "main.ts"} {
			files[name] = "\x00" + name + digit
		}
		files["model.bin"], files["film.mov"] = pointer(digit), pointer(digit)
		files["notes.md"], files["pin.txt"] = "A pointer:\n"+pointer(digit), "Subproject commit "+strings.Repeat(digit, 40)+"\n"
		r.write(files)
		r.run("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+",vendor/my lib")
		r.run("commit", "-m", "Commit")
	}
	commit("1", map[string]string{"old.so": "\x00old", "same.dll": "\x00same", "blank": ""})
	r.run("rm", "old.so", "blank")
	r.run("mv", "same.dll", "moved.dll")
	commit("2", map[string]string{})

	for _, option := range []string{"--patch", "--binary", "-U0", "--submodule=log", "--submodule=diff", "--no-prefix"} {
		diff := r.run("diff", option, "HEAD^", "HEAD")
		for _, text := range []string{diff, windows(diff)} {
			unread, skipped := omissions(text)
			assert.Equal(t, []string{
				"icon.svg: a binary file", "lib.jar: a binary file", "main.ts: a binary file",
				"model.bin: stored in Git LFS", "old.so: a binary file", "vendor/my lib: a submodule",
			}, unread, option)
			assert.Equal(t, []string{"a.woff2: a font", "b.mp3: audio", "c.mp4: video", "film.mov: video", "logo.PNG: an image"}, skipped, option)
		}
	}
	unread, _ := source(notes, testdata(t, "binary-source.diff")).Omissions()
	assert.Equal(t, []evidence.Omission{
		{Document: "notes", Path: "cache.js", Reason: "a binary file"}, {Document: "notes", Path: "grant.sql", Reason: "a binary file"},
	}, unread)
}

func TestWhatDiffDoesNotShowIsListed(t *testing.T) {
	t.Parallel()
	r := emptyRepo(t)
	r.write(map[string]string{"a/run": "one\n", "b/run": "two\n", "b/new key": "x\n", "a/was": "x\n", "b/was/now": "x\n"})
	diff := func(option string) []string {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "diff"), option, "a", "b")
		cmd.Dir, cmd.Env = r.dir, []string{"LC_ALL=C"}
		out, err := cmd.Output()
		require.EqualError(t, err, "exit status 1")
		unread, _ := omissions(string(out))
		return unread
	}
	const added, retyped = "b/new key: on one side only, with no content shown", "was: changed, with no content shown"
	assert.Equal(t, []string{added, retyped}, diff("-ru"))
	assert.Equal(t, []string{added, "run: changed, with no content shown", retyped}, diff("-rq"))
}

func TestOnlyADiffThatLacksSomethingIsUnread(t *testing.T) {
	t.Parallel()
	const (
		git, names = "diff --git a/f b/f\n", "--- a/f\n+++ b/f\n"
		hunk       = "@@ -5,7 +5,7 @@\n a\n b\n c\n-old\n+new\n"
		whole      = names + hunk + " d\n e\n f\n"
		cut        = "f: a hunk is cut off"
	)
	for text, want := range map[string]string{
		names + hunk:                                                  "",
		names + hunk + " d\n\n":                                       "",
		names + "@@ -1,3 +1,3 @@\n-old\n+new":                         "",
		names + "@@ -1 +1 @@\n-old\n+new\n+more\n":                    "",
		whole + "--- /dev/null\n+++ b/empty\n" + whole:                "",
		whole + "--- /dev/null\n+++ b/empty\n":                        "",
		whole + "--- end of diff ---\n":                               "",
		git + "old mode 100644\nnew mode 100755\n":                    "",
		git + "new file mode 100644\nindex 0000000..473a0f4\n":        "",
		"Only in Texas: the rule applies.\n":                          "",
		"Notes\nOnly in summer: ice\nFiles here and there differ\n\n": "",
		"Binary files on Linux and Windows differ\nin many ways\n":    "",
		"Submodule updates are rare.\nSubproject commit 1234567\n":    "",

		names + hunk + whole:                          cut,
		names + hunk + "[truncated]\n":                cut,
		names + strings.TrimSuffix(hunk, "+new\n"):    cut,
		names + "@@ -5,8 +5,8 @@\n a\n b\n c\n-o\n+n": cut,
		names + "@@ -1,2 +1,2 @@\n a\n":               cut,
		whole + "@@ -20,":                             cut,
		"@@ -1,9 +1,9 @@\n-old\n":                     ": a hunk is cut off",
		whole + "--- a/g\n":                           ": the diff ends inside a file header",
		whole + "diff -ru a/g b/g\n":                  ": the diff ends inside a file header",
		names:                                         "f: the diff ends inside a file header",
		git + "deleted file mode 100644\nindex 1234567..0000000\n" + git + whole:        "f: a file header with no hunk",
		names + "@@ -1 +1 @@\n-Subproject commit 1234567\n+Subproject commit 89abcde\n": "f: a submodule",
		"Only in new: keys\n":                       "new/keys: on one side only, with no content shown",
		"Submodule lib contains modified content\n": "lib: a submodule",
		"* Unmerged path f\n":                       "f: an unresolved merge conflict",
	} {
		unread, _ := omissions(text)
		assert.Equal(t, want, strings.Join(unread, "\n"), text)
	}
}

// drawEdit returns a text, and what a few changes make of it.
func drawEdit(t *rapid.T, name string) (before, after string) {
	for n := range rapid.IntRange(0, 30).Draw(t, "lines") {
		line := rapid.SampledFrom([]string{"\n", "-- ", "++ ", "\t", "@@ ", "Only in a: ", "[-a-] "}).Draw(t, "start")
		if line != "\n" {
			line += fmt.Sprintf("%s%d\n", name, n)
		}
		switch rapid.SampledFrom([]byte("    +  -   ")).Draw(t, "marker") {
		case '+':
			after += line
		case '-':
			before += line
		default:
			before, after = before+line, after+line
		}
	}
	return before, after
}

// mayLookWhole reports whether what is kept of a diff could be a whole one. It
// can only if the cut is between hunks or files, is above the index line of a mode
// change, or loses no more of its hunk than trimmed context would.
func mayLookWhole(kept, lost []string) bool {
	last := kept[len(kept)-1]
	if strings.HasPrefix(last, "new mode") || strings.HasPrefix(lost[0], "diff ") {
		return true
	}
	changed := false
	for _, line := range kept {
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "@@"):
			changed = false
		case strings.HasPrefix(line, "--- a/"), strings.HasPrefix(line, "+++ b/"), strings.HasSuffix(line, "/dev/null\n"):
		case line[0] == '+', line[0] == '-':
			changed = true
		}
	}
	count := map[byte]int{}
	for _, line := range lost {
		if strings.HasPrefix(line, "diff ") || strings.HasPrefix(line, "@@") {
			break
		}
		count[line[0]]++
	}
	return changed && count['+'] == count['-'] && count[' ']+count['+'] <= 3
}

func TestADiffThatIsCutAtAnyLineIsUnread(t *testing.T) {
	testenv.Program(t, "git") // a subtest cannot skip its parent
	seeded(t, 25, func(rt *rapid.T) {
		r := emptyRepo(t)
		before, after := map[string]string{}, map[string]string{}
		for _, name := range []string{"one", "two", "three"} {
			before[name], after[name] = drawEdit(rt, name)
		}
		_, after["added"] = drawEdit(rt, "added")
		before["moved"] = strings.Repeat("same\n", 20)
		r.write(before)
		r.run("commit", "-m", "Start")
		r.run("mv", "moved", "renamed")
		after["renamed"] = before["moved"] + rapid.SampledFrom([]string{"", "more\n"}).Draw(rt, "addition")
		r.write(after)
		r.run("rm", "-f", "two")
		r.run("update-index", "--chmod=+x", "one")
		diff := r.run("diff", "--staged")

		for _, whole := range []string{diff, strings.TrimSpace(diff)} {
			unread, _ := omissions(whole)
			require.Empty(rt, unread, whole)
		}
		lines := strings.SplitAfter(diff, "\n")
		for n := 1; n < len(lines)-1; n++ {
			kept := strings.Join(lines[:n], "")
			unread, _ := omissions(kept)
			if evidence.CheckDiff(kept) != nil {
				// Without its added lines, a hunk can be just what a word diff of a list is.
				require.True(rt, strings.HasPrefix(lines[n], "+"), kept)
				continue
			}
			if !mayLookWhole(lines[:n], lines[n:len(lines)-1]) {
				require.NotEmpty(rt, unread, "%s<cut>\n%s", kept, strings.Join(lines[n:], ""))
			} else if strings.HasPrefix(lines[n], "diff ") || strings.HasPrefix(lines[n], "@@") {
				require.Empty(rt, unread, kept)
			}
		}
	})
}

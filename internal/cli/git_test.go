package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"delibera/internal/llm"
	"delibera/internal/server/api"
	"delibera/test/rig/testenv"
)

// A repository is the working folder of a test, which therefore cannot be parallel.
type repository struct {
	t    *testing.T
	root string
}

func newRepository(t *testing.T, options ...string) repository {
	r := repository{t, t.TempDir()}
	t.Chdir(r.root)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r.git(append([]string{"init"}, options...)...)
	r.configure("user.name=test", "user.email=test@example.com")
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	out, err := exec.CommandContext(r.t.Context(), testenv.Program(r.t, "git"), args...).Output()
	require.NoError(r.t, err, "git %v", args)
	return string(out)
}

func (r repository) configure(settings ...string) {
	r.t.Helper()
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		r.git("config", name, value)
	}
}

func (r repository) write(files map[string]string) {
	r.t.Helper()
	for name, text := range files {
		path := filepath.Join(r.root, name)
		require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(r.t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (r repository) commit(files map[string]string) {
	r.t.Helper()
	r.write(files)
	r.git("add", "-A")
	r.git("commit", "-m", "Commit")
}

// reviewed runs a review, and returns the diff that the first seat was sent.
func reviewed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cluster, u := serve(t, voting("Reject"))
	o := u.piping(stdin).start(append([]string{"review", "--rounds", "1"}, args...)...).wait()
	require.NotEmpty(t, cluster.Model.Calls(), o.stderr)
	blocks := llm.Fenced(cluster.Model.Calls()[0].Messages[0].Text)
	require.Greater(t, len(blocks), 1, "the question, then the diff")
	return strings.TrimSuffix(blocks[1].Text, "\n") + "\n"
}

// program is forty lines, of which the fifth, ninth and thirtieth call the function.
func program(function string) string {
	var text strings.Builder
	for n := 1; n <= 40; n++ {
		switch n {
		case 5, 9, 30:
			fmt.Fprintf(&text, "%s(%d)\n", function, n)
		case 28:
			text.WriteString("\n")
		default:
			fmt.Fprintf(&text, "%d é\n", n)
		}
	}
	return text.String()
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	return encoded
}

// gitExtras matches what only git adds to a diff: a tab after a name that has a
// space, and the line from above a hunk.
var gitExtras = regexp.MustCompile(`(?m)\t$|( @@) .*$`)

func TestNoSettingOfGitChangesWhatIsReviewed(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		t.Run(hash, func(t *testing.T) {
			r := newRepository(t, "--object-format="+hash)
			version := func(function string) map[string]string {
				return map[string]string{
					"a.py": program(function), "sub/é b.rb": program(function), "c.js": program(function), "d.go": program(function),
					"lib.jar": "PK\x03\x04\x00\n" + function, "icon.ico": "\x00\x00\x01\x00" + function,
				}
			}
			r.write(map[string]string{"gone.py": "1\n2\n", "old and.py": program("moved") + program("twice")})
			r.commit(version("check"))
			r.git("rm", "gone.py")
			r.git("mv", "old and.py", "né w.py")
			r.write(map[string]string{"new.py": "3", "né w.py": program("moved") + program("twice") + "4\n"})
			r.git("add", "-N", "new.py")
			r.write(version("skip"))
			want := gitExtras.ReplaceAllString(r.git("diff", "HEAD"), "$1")
			got := func(args ...string) string { return gitExtras.ReplaceAllString(reviewed(t, "", args...), "$1") }

			r.write(map[string]string{
				".gitattributes":       "*.py -diff\n*.js diff=opaque\n*.go diff=other\n*.jar diff\n",
				".git/info/attributes": "*.rb binary\n",
				".git/info/exclude":    ".gitattributes\n",
			})
			r.configure("diff.opaque.binary=true", "diff.other.textconv=true", "diff.other.command=true", "core.bigFileThreshold=1",
				"diff.context=0", "diff.interHunkContext=50", "diff.suppressBlankEmpty=true", "diff.noprefix=true",
				"diff.renames=false", "diff.relative=true", "color.ui=always", "core.abbrev=4")
			t.Setenv("GIT_DIFF_OPTS", "-u0")
			t.Chdir("sub")

			assert.Equal(t, want, got("HEAD"), "the working tree")
			r.git("add", "-A")
			assert.Equal(t, want, got("--staged"))
			r.git("commit", "-m", "Change")
			r.write(version("later"))
			assert.Equal(t, want, got("HEAD^..HEAD"))
		})
	}
}

func TestTextThatGitCallsBinaryIsReviewedAsText(t *testing.T) {
	r := newRepository(t)
	version := func(function string) map[string]string {
		return map[string]string{
			"little.sql": utf16(t, unicode.LittleEndian, program(function+"Little")),
			"big.sql":    utf16(t, unicode.BigEndian, program(function+"Big")),
			"stray.js":   program(function + "\x00Stray"),
			"late.js":    strings.Repeat("// padding\n", 1000) + function + "\x00Late\n",
			"dos.py":     strings.ReplaceAll(program(function+"Dos"), "\n", "\r\n"),
			"marked.sh":  "\xff\xfe\n" + function + " the marked script\n",
		}
	}
	r.write(map[string]string{".gitattributes": "*.py -diff text\n*.sh -diff\n"})
	r.commit(version("check"))
	r.write(version("skip"))

	sent := reviewed(t, "", "HEAD")

	for _, name := range []string{"Little", "Big", "<U+0000>Stray", "Dos"} {
		assert.Contains(t, sent, fmt.Sprintf("@@ -27,7 +27,7 @@\n 27 é\n \n 29 é\n-check%[1]s(30)\n+skip%[1]s(30)\n", name))
	}
	assert.Contains(t, sent, "+skip<U+0000>Late\n")
	assert.Contains(t, sent, "+skip the marked script\n")
	assert.NotContains(t, sent, "Binary files")
}

func TestWhatCannotBeShownKeepsItsBinaryLine(t *testing.T) {
	r := newRepository(t)
	r.configure("filter.secret.clean=tr a-z n-za-m")
	r.commit(map[string]string{
		".gitattributes": "*.txt -diff\n*.bin diff\nkey.txt filter=secret\n",
		"encoding.txt":   "same\n", "half.txt": "text\n", "key.txt": "old password\n", "z.txt": "old\n",
	})
	r.write(map[string]string{
		"large.bin": strings.Repeat("\x00\x01\n", api.MaxBodyBytes), "large.txt": strings.Repeat("line\n", api.MaxBodyBytes/4),
		"encoding.txt": utf16(t, unicode.LittleEndian, "same\n"), "half.txt": "\x00\x01\x02", "z.txt": "new\n",
	})
	r.git("add", "-A")
	r.write(map[string]string{"key.txt": "new password\n"})

	sent := reviewed(t, "", "HEAD")

	for _, name := range []string{"large.bin", "large.txt", "encoding.txt", "half.txt", "key.txt"} {
		assert.Contains(t, sent, " and b/"+name+" differ\n")
	}
	assert.Contains(t, sent, "-old\n+new\n", "the file after a large one is still read")
}

func TestASubmoduleBumpIsAlwaysShown(t *testing.T) {
	r := newRepository(t)
	r.commit(map[string]string{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ./lib\n\tignore = all\n"})
	for _, digit := range []string{"1", "2"} {
		r.git("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+",lib")
		r.git("commit", "--allow-empty", "-m", "Bump")
	}
	r.configure("diff.ignoreSubmodules=all", "submodule.lib.ignore=all", "diff.submodule=log")

	assert.Contains(t, reviewed(t, "", "HEAD^..HEAD"), "+Subproject commit "+strings.Repeat("2", 40))
}

func TestADiffMayOnlyTellOfChanges(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"Binary files a/x.jar and b/x.jar differ\n", "Submodule lib 1111111..2222222:\n  > Bump\n"} {
		assert.Equal(t, text, reviewed(t, text))
	}
}

func TestMergeAndWordDiffsAreRefused(t *testing.T) {
	r := newRepository(t)
	_, u := serve(t, voting("Merge"))
	r.commit(map[string]string{"f": program("check")})
	r.git("switch", "-c", "side")
	r.commit(map[string]string{"f": program("side")})
	r.git("switch", "-")
	r.commit(map[string]string{"f": program("main")})
	r.git("merge", "--no-commit", "--strategy=ours", "side")
	r.commit(map[string]string{"f": program("merged")})

	assert.Contains(t, u.piping(r.git("show")).fails("review"), "combined diff")
	assert.Contains(t, u.piping(r.git("show", "--color")).fails("review"), "combined diff")
	for _, option := range []string{"--word-diff", "--word-diff=porcelain", "--color-words"} {
		assert.Contains(t, u.piping(r.git("diff", option, "HEAD^")).fails("review"), "word diff", option)
	}
	assert.Contains(t, u.fails("review", "nowhere..HEAD"), "git: bad revision")
	assert.Empty(t, u.debates())
}

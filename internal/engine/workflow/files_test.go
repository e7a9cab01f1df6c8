package workflow_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

func TestAFileIsNotReadUntilTheModelHasBeenShownIt(t *testing.T) {
	t.Parallel()
	f := implementing(t, files{"src/a.txt": "precious"},
		together(read("src/a.txt"), write("src/a.txt", "blind")),
		together(read("src/a.txt"), write("src/a.txt", "seen")), write("src/a.txt", "seen again"), done)

	f.complete()

	told := f.told("implementer t1")
	assert.Contains(t, told[1], "Denied")
	assert.Contains(t, told[3], "Wrote")
	assert.Equal(t, files{"src/a.txt": "seen again"}, f.files())
}

func TestTheReadsOfOneReplyShareTheWindow(t *testing.T) {
	t.Parallel()
	start := files{}
	var reads turns
	for i := range 8 {
		name := fmt.Sprintf("src/%d.txt", i)
		start[name], reads = strings.Repeat("a line of the file\n", 600), append(reads, read(name))
	}
	f := implementing(t, start, together(reads...), done)

	f.complete()

	told := f.told("implementer t1")
	assert.Contains(t, told[0], start["src/0.txt"])
	assert.Contains(t, told[7], "no room")
	assert.NotContains(t, strings.Join(told, ""), "dropped to fit", "what counts as read was shown")
}

func TestAFileThatHasLeftTheWindowMustBeReadAgain(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("a line of the file\n", 600)
	f := implementing(t, files{"src/a.txt": long, "b.txt": long},
		read("src/a.txt"), read("b.txt"), read("b.txt"), read("b.txt"), write("src/a.txt", "from memory"),
		read("src/a.txt"), write("src/a.txt", "seen"), done)

	f.complete()

	told := f.told("implementer t1")
	assert.Contains(t, told[0], "dropped to fit")
	assert.NotContains(t, told[4], "Wrote")
	assert.Equal(t, "seen", f.files()["src/a.txt"])
}

func TestARewrittenFileKeepsItsLineEndsAndItsMark(t *testing.T) {
	t.Parallel()
	start := files{"src/win.txt": "\ufeffone\r\ntwo\r\n", "src/mixed.txt": "one\r\ntwo\n"}
	f := implementing(t, start, together(read("src/win.txt"), read("src/mixed.txt")),
		together(write("src/win.txt", "one\n2\r\n"), write("src/mixed.txt", "one\r\n2\n")), write("src/win.txt", "one\n2\nthree\n"), done)

	f.complete()

	assert.Equal(t, files{"src/win.txt": "\ufeffone\r\n2\r\nthree\r\n", "src/mixed.txt": "one\r\n2\n"}, f.files())
	assert.Contains(t, f.lastPrompt(), " \ufeffone\r\n-two\r\n+2\r\n")
}

func TestANewEmptyFileIsInTheDiff(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/__init__.py", ""), done)

	f.complete()

	assert.Contains(t, f.lastPrompt(), "+++ b/src/__init__.py")
}

func TestAFolderIsNotWrittenAsAFile(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, write("src/lib/", ""), write("src/lib/a.txt", "a"), done)

	f.complete()

	assert.Equal(t, files{"src/lib/a.txt": "a"}, f.files())
}

func TestALargeFolderIsListedInPages(t *testing.T) {
	t.Parallel()
	start := files{}
	for i := range 600 {
		start[fmt.Sprintf("%03d.sql", i)] = ""
	}
	list := func(offset int) llmtest.Response {
		return workflowtest.Call("file_list", fmt.Sprintf(`{"offset":%d}`, offset))
	}
	f := implementing(t, start, list(0), list(500), list(600), done)

	f.complete()

	told := f.told("implementer t1")
	require.Contains(t, told[0], "offset 500")
	assert.Len(t, regexp.MustCompile(`\d+\.sql`).FindAllString(told[0]+told[1], -1), 600)
	assert.Contains(t, told[1], "599.sql")
	assert.Equal(t, "There is nothing to list.", told[2])
}

func TestNobodyIsAskedForAPathThatTheTaskHas(t *testing.T) {
	t.Parallel()
	f := implementing(t, nil, workflowtest.Propose("src/a.txt"), done)

	f.complete()

	assert.Contains(t, f.told("implementer t1")[0], "already has")
}

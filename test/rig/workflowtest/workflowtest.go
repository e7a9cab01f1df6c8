// Package workflowtest scripts the models of a workflow for [llmtest.Server], and makes workspaces for
// them to work in. Of the product it imports only llm.
package workflowtest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

// A Script has the replies of each visit, turn by turn. A visit is named by its
// stage, then its task if it has one, then "again" for each time that the task was
// sent back: "implementer t2 again". A stage's name alone matches all of its visits.
type Script map[string][]llmtest.Response

var (
	stageLine = regexp.MustCompile(`^You are the stage "(.*?)"`)
	taskLine  = regexp.MustCompile(`^(?:Your task|The task to review): (.*)\.\n`)
)

// Place says which visit a call belongs to, and which of its turns it is, from 0.
// The visit is empty for a call of a council.
func Place(call llmtest.Call) (visit string, turn int) {
	stage := stageLine.FindStringSubmatch(call.System)
	if stage == nil {
		return "", 0
	}
	visit, opening := stage[1], call.Messages[0].Text
	if task := taskLine.FindStringSubmatch(opening); task != nil {
		visit += " " + task[1] + strings.Repeat(" again", strings.Count(opening, "\nIt was sent back:\n"))
	}
	for _, m := range call.Messages {
		if m.Role == llm.Assistant {
			turn++
		}
	}
	return visit, turn
}

// Respond answers a call. It depends on the call alone, so a repeat gets the same reply.
func (s Script) Respond(call llmtest.Call) llmtest.Response {
	visit, turn := Place(call)
	turns, ok := s[visit]
	if !ok {
		stage, _, _ := strings.Cut(visit, " ")
		turns = s[stage]
	}
	if turn >= len(turns) {
		return llmtest.Response{Status: http.StatusBadRequest, Error: fmt.Sprintf("the script has no turn %d for %q", turn, visit)}
	}
	return turns[turn]
}

// Call is a reply that calls one tool.
func Call(tool, arguments string) llmtest.Response {
	return llmtest.Response{Calls: []llm.ToolCall{llmtest.ToolCall(tool, arguments)}}
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// Say is a reply with no call.
func Say(text string) llmtest.Response { return llmtest.Response{Text: text} }

// Read calls file_read.
func Read(path string) llmtest.Response {
	return Call("file_read", fmt.Sprintf(`{"path":%s}`, quote(path)))
}

// Write calls file_write.
func Write(path, content string) llmtest.Response {
	return Call("file_write", fmt.Sprintf(`{"path":%s,"content":%s}`, quote(path), quote(content)))
}

// Propose calls propose_scope.
func Propose(path string) llmtest.Response {
	return Call("propose_scope", fmt.Sprintf(`{"paths":[%s],"reason":"The task needs it."}`, quote(path)))
}

// Plan calls task_decompose with tasks, each a JSON object.
func Plan(tasks ...string) llmtest.Response {
	return Call("task_decompose", `{"tasks":[`+strings.Join(tasks, ",")+`]}`)
}

// Review passes a task, or sends it back.
func Review(approved bool, summary string) llmtest.Response {
	return Call("emit_artifact", fmt.Sprintf(`{"approved":%t,"summary":%s}`, approved, quote(summary)))
}

// Pipeline is a script for role_pipeline that plans the tasks and passes each. It
// leaves the implementer to the caller.
func Pipeline(tasks ...string) Script {
	return Script{
		"analyst":    {Call("emit_artifact", `{"summary":"A small program.","requirements":["It greets."]}`)},
		"architect":  {Call("emit_artifact", `{"approach":"One function.","changes":[{"path":"greet.go","change":"Add it."}]}`)},
		"decomposer": {Plan(tasks...)},
		"reviewer":   {Review(true, "It does what the task asks.")},
	}
}

// Files are the texts of a folder's files, by their paths.
type Files map[string]string

// Put writes the files under a folder, which it makes if need be.
func (f Files) Put(t testing.TB, dir string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o750))
	for name, text := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// FilesIn reads all the plain files of a folder but those of its .git.
func FilesIn(t testing.TB, dir string) Files {
	t.Helper()
	files, folder := Files{}, os.DirFS(dir)
	require.NoError(t, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(folder, name)
		files[name] = string(text)
		return err
	}))
	return files
}

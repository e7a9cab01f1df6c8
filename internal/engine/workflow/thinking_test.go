package workflow_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

func thinking(thought string, reply llmtest.Response) llmtest.Response {
	reply.Thinking = thought
	return reply
}

// thinkingSent is the thinking in the implementer's last prompt.
func (f *fixture) thinkingSent() (sent []string) {
	for _, call := range f.server.Calls() {
		if at, _ := workflowtest.Place(call); at == "implementer t1" {
			sent = call.Thinking
		}
	}
	return sent
}

func TestThinkingIsSentBackAfterACrashAndIsNotPublic(t *testing.T) {
	t.Parallel()
	f := implementing(t, files{"src/a.txt": "old"}, thinking("Hm, look.", read("src/a.txt")), thinking("Hm, write.", write("src/a.txt", "new")), done)
	appends, crash := 0, errors.New("crash")
	f.log.Refuse = func(run.Entry) error {
		appends++
		return map[int]error{1: crash}[appends%2]
	}
	want, err := f.run()
	for errors.Is(err, crash) {
		want, err = f.run()
	}
	require.NoError(t, err)
	assert.Equal(t, []string{"Hm, look.", "Hm, write."}, f.thinkingSent())

	var public []run.Entry
	for _, e := range f.log.All() {
		public = append(public, workflow.Public(e))
		assert.NotContains(t, string(workflow.Public(e).Data), "Hm,")
	}
	spec, err := run.Encode(f.spec)
	require.NoError(t, err)
	got, err := workflow.Replay(spec, public)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestLongThinkingIsDroppedBeforeAnyResult(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("Hm, ", 20_000)
	f := implementing(t, files{"src/a.txt": strings.Repeat("old ", 200)},
		thinking("Look.", read("src/a.txt")), thinking(long, write("src/b.txt", "b")), thinking("Write.", write("src/a.txt", "new")), done)

	f.complete()

	assert.Equal(t, files{"src/a.txt": "new", "src/b.txt": "b"}, f.files(), "the file still counted as read")
	assert.Equal(t, []string{"Write."}, f.thinkingSent())
}

package e2e_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
	wt "delibera/test/rig/workflowtest"
)

var (
	filesBefore = wt.Files{"main.go": "package main\n"}
	filesAfter  = wt.Files{
		"greet.go": "package main // greets\n", "main.go": "package main // calls greet\n",
		"docs/use.md": "Run it.\n", "NOTES.md": "Notes.\n", "CHANGELOG.md": "It greets.\n",
	}
)

// threeTasks meets every guard once, and each kind of decision at a gate.
func threeTasks() wt.Script {
	script := wt.Pipeline(
		`{"id":"t1","title":"Add greet","affected_paths":["greet.go"]}`,
		`{"id":"t2","title":"Call it","depends_on":["t1"],"affected_paths":["main.go","cmd"]}`,
		`{"id":"t3","title":"Document it","depends_on":["t2"],"affected_paths":["docs/*.md"]}`)
	put := func(path string) llmtest.Response { return wt.Write(path, filesAfter[path]) }
	asText := fmt.Sprintf("I will write it.\n```json\n{\"name\": \"file_write\", \"arguments\": {\"path\": \"main.go\", \"content\": %q},}\n```", filesAfter["main.go"])
	done := wt.Say("Done.")
	maps.Copy(script, wt.Script{
		"analyst":        {wt.Write("analysis.txt", "no task"), script["analyst"][0]},
		"implementer t1": {put("greet.go"), wt.Write("stray.go", "out of scope"), done},
		"implementer t2": {wt.Write("main.go", "unread"), wt.Write("cmd/early.go", "read-only"), wt.Read("main.go"), wt.Say(asText), done},
		"implementer t3": {wt.Propose("LICENSE")},
		"implementer t3 again": {
			put("docs/use.md"), wt.Propose("NOTES.md"), put("NOTES.md"), put("CHANGELOG.md"), wt.Propose("CHANGELOG.md"), put("CHANGELOG.md"), done,
		},
	})
	return script
}

// A pipeline is role_pipeline at work in a git repository, with two providers.
type pipeline struct {
	*apptest.Client
	t            *testing.T
	env          testenv.Env
	dir          string
	plain, handy *llmtest.Server
	id           run.ID
}

func startPipeline(t *testing.T, respond func(llmtest.Call) llmtest.Response) *pipeline {
	t.Helper()
	root := t.TempDir()
	p := &pipeline{t: t, dir: filepath.Join(root, "default", "site"), plain: llmtest.NewServer(t, respond), handy: llmtest.NewServer(t, respond)}
	filesBefore.Put(t, p.dir)
	p.git("init", "-q")
	p.git("add", ".")
	p.git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Start")
	p.handy.Offer("large")
	wt.Files{"providers.yaml": fmt.Sprintf(`providers:
  - {name: plain, type: ollama, url: %s, models: [{name: small, tools: 0.2}]}
  - {name: handy, type: openai, url: %s/v1, models: [{name: large, tools: 0.9}]}
`, p.plain.URL, p.handy.URL)}.Put(t, root)
	p.env = testenv.Env{
		"DELIBERA_REDIS_URL": storetest.Redis(t).URL, "DELIBERA_PROVIDERS_FILE": filepath.Join(root, "providers.yaml"),
		"DELIBERA_WORKSPACE_ROOT": root, "DELIBERA_OUTPUT_DIR": "", "DELIBERA_STALLED_AFTER": "5s",
	}
	p.Client = startAPI(t, p.env)
	p.id = p.CreateSession(`{"workflow": "role_pipeline", "request": "Greet the world.", "workspace": "site"}`).SessionID
	return p
}

func (p *pipeline) git(args ...string) string {
	p.t.Helper()
	out, err := exec.CommandContext(p.t.Context(), testenv.Program(p.t, "git"), append([]string{"-C", p.dir}, args...)...).CombinedOutput()
	require.NoError(p.t, err, "%s", out)
	return string(out)
}

func (p *pipeline) decide(body string) apptest.Reply {
	return p.Post(apptest.SessionPath(p.id)+"/approve", body)
}

// finish answers the three gates, and checks the files.
func (p *pipeline) finish() api.Session {
	p.t.Helper()
	for _, gate := range [][2]string{
		{"LICENSE", `{"decision": "REJECT"}`},
		{"NOTES.md", `{"decision": "STEER", "steeringNote": "Keep it short."}`},
		{"CHANGELOG.md", `{"decision": "APPROVE"}`},
	} {
		session := p.AwaitSession(p.id)
		require.NotNil(p.t, session.PendingApproval, session.ErrorMessage)
		assert.Contains(p.t, session.PendingApproval.Subject, gate[0])
		assert.NoFileExists(p.t, filepath.Join(p.dir, gate[0]))
		p.decide(`{"decision": "MAYBE"}`).Problem(http.StatusBadRequest)
		apptest.As[api.Session](p.decide(gate[1]), http.StatusOK)
	}
	session := p.AwaitSession(p.id)
	require.Equal(p.t, run.Completed, session.Status, session.ErrorMessage)
	assert.Equal(p.t, []string{"task t1 tried to write stray.go, and did not", "task t2 tried to write cmd/early.go, and did not"}, session.Warnings)
	assert.Equal(p.t, filesAfter, wt.FilesIn(p.t, p.dir))
	assert.Equal(p.t, " M main.go\n?? CHANGELOG.md\n?? NOTES.md\n?? docs/\n?? greet.go\n", p.git("status", "--porcelain"))
	return session
}

func (p *pipeline) calls() []llmtest.Call { return slices.Concat(p.plain.Calls(), p.handy.Calls()) }

// logged picks a text from each entry of a type in a stream, and drops the empty ones.
func logged[T any](t *testing.T, events []api.Event, typ run.EntryType, pick func(T) string) (texts []string) {
	t.Helper()
	for _, event := range events[:len(events)-1] {
		if e := apptest.Data[run.Entry](t, event); e.Type == typ {
			v, err := run.Decode[T](e)
			require.NoError(t, err)
			texts = append(texts, pick(v))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func TestARolePipelineCarriesOutThreeTasksWithinTheirScopes(t *testing.T) {
	t.Parallel()
	p := startPipeline(t, threeTasks().Respond)
	stream := p.StreamAt(apptest.SessionPath(p.id) + "/stream")
	p.decide(`{"decision": "APPROVE"}`).Problem(http.StatusNotFound)
	binaries.StartWorker(t, p.env)

	session := p.finish()

	events := stream.Rest()
	assert.Equal(t, session.Digest, apptest.Data[api.SessionEnd](t, events[len(events)-1]).Result.Digest)
	assert.Equal(t, []string{"t1", "t2", "t3", "t3"}, logged(t, events, workflow.TypeClaim, func(c struct{ Task string }) string { return c.Task }))
	assert.Equal(t, []string{"denied file_write", "denied stray.go", "denied main.go", "denied cmd/early.go", "salvaged main.go", "denied CHANGELOG.md"},
		logged(t, events, workflow.TypeAssessment, func(a workflow.Assessment) string {
			if a.Salvaged {
				return "salvaged " + a.Path
			}
			return map[bool]string{false: "denied " + cmp.Or(a.Path, string(a.Tool))}[a.Allowed]
		}))
	assert.Equal(t, []string{"REJECT", "STEERKeep it short.", "APPROVE"},
		logged(t, events, run.TypeDecision, func(d run.Decision) string { return string(d.Answer) + d.Note }))
	assert.Contains(t, logged(t, events, workflow.TypeExit, func(e workflow.Exit) string { return e.Transition }), "scope_refused")
	assert.Equal(t, slices.Repeat([]string{"handy/large"}, 5), logged(t, events, workflow.TypeRoute, func(r workflow.Route) string { return r.Model }))
	assert.Contains(t, p.calls()[len(p.calls())-1].Text(), "Keep it short.")
	assert.Equal(t, []run.Reliability{{Model: "handy/large", Calls: 14, Salvaged: 1, Denied: 4}, {Model: "plain/small", Calls: 6, Denied: 1}},
		apptest.As[[]run.Reliability](p.Get("/metrics/tool-reliability"), http.StatusOK))

	calls := len(p.calls())
	require.NoError(t, os.RemoveAll(p.dir))
	for range 2 {
		out, err := runToEnd(t, binaries.CLI, nil, "replay", string(p.id), "--server", p.URL)
		require.NoError(t, err, out)
		assert.Contains(t, out, session.Digest)
	}
	assert.Len(t, p.calls(), calls)
	assert.NoDirExists(t, p.dir)
}

func TestARolePipelineWhoseWorkerIsKilledEndsWithTheSameFiles(t *testing.T) {
	t.Parallel()
	script, midway, killed := threeTasks(), make(chan struct{}, 2), make(chan struct{})
	p := startPipeline(t, func(call llmtest.Call) llmtest.Response {
		response := script.Respond(call)
		if visit, turn := wt.Place(call); visit == "implementer t2" && turn == 3 {
			response.WaitFor = killed
			midway <- struct{}{}
		}
		return response
	})
	doomed := binaries.StartWorker(t, p.env)
	testenv.Until(t, "the second task is half done", func() bool { return len(midway) > 0 })

	doomed.Kill()
	close(killed)
	binaries.StartWorker(t, p.env)

	p.finish()
	turns := 2 * len(script["reviewer"]) // it has three visits
	for _, replies := range script {
		turns += len(replies)
	}
	assert.Len(t, p.calls(), turns+1, "only the call in flight is repeated")
}

package workflow_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"delibera/internal/engine/workflow"
	"delibera/internal/llm"
	"delibera/internal/llm/ollama"
	"delibera/internal/queue/run"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/runtest"
	"delibera/test/rig/workflowtest"
)

type (
	files  = workflowtest.Files
	script = workflowtest.Script
	turns  = []llmtest.Response
)

var (
	read, write, say = workflowtest.Read, workflowtest.Write, workflowtest.Say

	done = say("Done.")
)

const oneTask = `{"id":"t1","title":"Greet","affected_paths":["src"]}`

// A fixture is one session in a workspace of its own.
type fixture struct {
	t      *testing.T
	spec   workflow.Spec
	engine workflow.Engine
	server *llmtest.Server
	log    *runtest.Log
	dir    string
}

func newFixture(t *testing.T, id string, s script, start files) *fixture {
	t.Helper()
	catalog, err := workflow.Builtin()
	require.NoError(t, err)
	f := &fixture{t: t, server: llmtest.NewServer(t, s.Respond), log: new(runtest.Log)}
	provider, err := ollama.New(llm.Endpoint{URL: f.server.URL})
	require.NoError(t, err)
	f.engine = workflow.Engine{
		Root:     t.TempDir(),
		Models:   llm.NewClient(map[string]llm.Provider{"test": provider}, llm.Policy{Timeout: time.Minute}),
		Verify:   func(context.Context, run.Lease) error { return nil },
		Progress: func(context.Context, run.ID) {},
		Observe:  func(context.Context, run.Tenant, run.Reliability) {},
	}
	f.dir = filepath.Join(f.engine.Root, "acme", "site")
	start.Put(t, f.dir)
	f.spec = workflow.Spec{Engine: workflow.Version, Request: "Greet the world.", Workspace: "site", Graph: catalog[id]}
	f.seat(16_000)
	return f
}

// seat gives every stage a model with that window.
func (f *fixture) seat(window int) {
	f.spec.Models = map[workflow.StageID]llm.Model{}
	for _, stage := range f.spec.Graph.Stages {
		f.spec.Models[stage.ID] = llm.Model{Provider: "test", Name: "m", ContextTokens: window, MaxOutputTokens: 500}
	}
}

// implementing is role_pipeline with one task, whose implementer takes the turns.
func implementing(t *testing.T, start files, replies ...llmtest.Response) *fixture {
	t.Helper()
	s := workflowtest.Pipeline(oneTask)
	s["implementer"] = replies
	return newFixture(t, "role_pipeline", s, start)
}

// run is a new worker taking the session on from its log.
func (f *fixture) run() (workflow.Result, error) { return f.runUntil(f.t.Context()) }

func (f *fixture) runUntil(drain context.Context) (result workflow.Result, err error) {
	spec, err := run.Encode(f.spec)
	require.NoError(f.t, err)
	claim := run.Claim{Header: run.Header{Tenant: "acme"}, Spec: spec}
	data, err := f.engine.Run(f.t.Context(), claim, run.NewJournal(drain, f.log, f.log.All()))
	if err == nil {
		require.NoError(f.t, json.Unmarshal(data, &result))
	}
	return result, err
}

func (f *fixture) complete() workflow.Result {
	f.t.Helper()
	result, err := f.run()
	require.NoError(f.t, err)
	return result
}

func (f *fixture) state() *workflow.State {
	state, err := workflow.Read(f.log.All())
	require.NoError(f.t, err)
	return state
}

func (f *fixture) files() files { return workflowtest.FilesIn(f.t, f.dir) }

// told is what a visit's calls answered, as its last prompt had them.
func (f *fixture) told(visit string) (outputs []string) {
	for _, call := range f.server.Calls() {
		if at, _ := workflowtest.Place(call); at == visit {
			outputs = nil
			for _, m := range call.Outputs() {
				outputs = append(outputs, m.Text)
			}
		}
	}
	return outputs
}

func folder(texts files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// together is one reply with the calls of several.
func together(replies ...llmtest.Response) (reply llmtest.Response) {
	for _, r := range replies {
		reply.Calls = append(reply.Calls, r.Calls...)
	}
	return reply
}

func (f *fixture) lastPrompt() string {
	calls := f.server.Calls()
	return calls[len(calls)-1].Text()
}

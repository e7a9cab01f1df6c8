package blackbox_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/engine/workflow"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/workflowtest"
)

const (
	pipelineSession = `{"workflow": "role_pipeline", "request": "Greet the world.", "workspace": "site"}`
	greetTask       = `{"id":"t1","title":"Greet","affected_paths":["greet.go"]}`
)

// workspaceOf makes the default tenant's workspace "site", and turns sessions on.
func workspaceOf(t *testing.T, files workflowtest.Files) (dir string, on apptest.Tweak) {
	root := t.TempDir()
	dir = filepath.Join(root, "default", "site")
	files.Put(t, dir)
	return dir, func(c *config.Config) { c.WorkspaceRoot = root }
}

func TestSessionsAreOffWithoutAWorkspaceRoot(t *testing.T) {
	t.Parallel()
	node := apptest.New(t, debatetest.Agree).API()
	for _, reply := range []apptest.Reply{
		node.Post("/sessions", pipelineSession), node.Get("/sessions"), node.Get("/workflows"), node.Get("/metrics/tool-reliability"),
	} {
		assert.Contains(t, reply.Problem(http.StatusNotFound).Detail, "DELIBERA_WORKSPACE_ROOT")
	}
}

func TestABadSessionIsRefusedByFieldAndLeavesNothing(t *testing.T) {
	t.Parallel()
	_, on := workspaceOf(t, workflowtest.Files{".delibera/project.toml": "\nprotect = []"})
	node := apptest.New(t, debatetest.Agree, on).API()

	faults := node.Post("/sessions", `{"workflow": "none", "workspace": "../default/site"}`).Problem(http.StatusBadRequest).Errors

	assert.Contains(t, faults["workflow"][0], "role_pipeline")
	assert.Contains(t, faults["workspace"][0], "one folder")
	assert.NotEmpty(t, faults["request"])
	assert.Contains(t, node.Post("/sessions", pipelineSession).Problem(http.StatusBadRequest).Detail, `project.toml:2: unknown key "protect"`)
	assert.Contains(t, node.With("X-Tenant-Id", "other").Post("/sessions", pipelineSession).Problem(http.StatusBadRequest).Detail, "no workspace")
	assert.Empty(t, apptest.As[[]api.Session](node.Get("/sessions"), http.StatusOK))
}

func TestARequestThatNoModelHasRoomForIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	_, on := workspaceOf(t, nil)
	node := apptest.New(t, debatetest.Agree, on, func(c *config.Config) { c.ContextTokens = 16384 }).API()

	reply := node.Post("/sessions", strings.Replace(pipelineSession, "Greet the world.", strings.Repeat("Greet. ", 8000), 1))

	assert.Contains(t, reply.Problem(http.StatusBadRequest).Errors["request"][0], "stage analyst needs about")
}

func TestAParkedSessionKeepsItsWorkspaceAndIsSeenOnlyByItsTenantAsASession(t *testing.T) {
	t.Parallel()
	script := workflowtest.Pipeline(greetTask)
	script["implementer"] = []llmtest.Response{workflowtest.Propose("more.go")}
	_, on := workspaceOf(t, nil)
	_, node := apptest.Start(t, script.Respond, on)
	keyed := node.With("Idempotency-Key", "k")
	id := keyed.CreateSession(pipelineSession).SessionID
	path := apptest.SessionPath(id)
	stream := node.StreamAt(path + "/stream")
	assert.Equal(t, workflow.StageID("implementer"), node.AwaitSession(id).Stage)

	assert.Equal(t, id, keyed.CreateSession(pipelineSession).SessionID)
	assert.Contains(t, node.Post("/sessions", pipelineSession).Problem(http.StatusConflict).Detail, string(id))
	other := node.With("X-Tenant-Id", "other")
	for _, suffix := range []string{"", "/stream", "/events"} {
		other.Get(path + suffix).Problem(http.StatusNotFound)
		node.Get(apptest.Path(id) + suffix).Problem(http.StatusNotFound)
	}
	other.Post(path+"/approve", `{"decision": "APPROVE"}`).Problem(http.StatusNotFound)
	other.Delete(path).Problem(http.StatusNotFound)
	assert.Empty(t, apptest.As[[]run.Reliability](other.Get("/metrics/tool-reliability"), http.StatusOK))
	assert.Empty(t, apptest.As[[]api.Debate](node.Get("/debates"), http.StatusOK))
	waiting := apptest.As[[]api.Session](node.Get("/sessions?status=awaitingapproval&workflow=Role_Pipeline"), http.StatusOK)
	require.Len(t, waiting, 1)
	assert.Contains(t, waiting[0].PendingApproval.Subject, "more.go")

	assert.Equal(t, http.StatusNoContent, node.Delete(path).Status)

	events := stream.Rest()
	assert.Equal(t, api.EventSessionCancelled, events[len(events)-1].Name)
	assert.NotEqual(t, id, node.CreateSession(pipelineSession).SessionID)
}

func TestASessionsThinkingGoesBackToItsModelAndNotToClients(t *testing.T) {
	t.Parallel()
	script, write := workflowtest.Pipeline(greetTask), workflowtest.Write("greet.go", "package greet")
	write.Thinking = "Let me ponder."
	script["implementer"] = []llmtest.Response{write, workflowtest.Say("Done.")}
	_, on := workspaceOf(t, nil)
	var sentBack atomic.Bool
	_, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		sentBack.CompareAndSwap(false, len(call.Thinking) > 0)
		return script.Respond(call)
	}, on)
	path := apptest.SessionPath(node.CreateSession(pipelineSession).SessionID)

	for _, shown := range []string{node.Get(path + "/stream").Body, node.Get(path + "/events?pageSize=100").Body} {
		assert.Contains(t, shown, "package greet")
		assert.NotContains(t, shown, "ponder")
	}
	assert.True(t, sentBack.Load())
}

func TestAnAPINodeNeedNotReachTheWorkspaces(t *testing.T) {
	t.Parallel()
	_, on := workspaceOf(t, nil)
	cluster := apptest.New(t, debatetest.Agree, on)
	cluster.Worker()
	node := cluster.API(func(c *config.Config) { c.WorkspaceRoot = filepath.Join(t.TempDir(), "absent") })

	id := node.CreateSession(strings.Replace(pipelineSession, "site", "typo", 1)).SessionID

	events := node.StreamAt(apptest.SessionPath(id) + "/stream").Rest()
	require.Equal(t, []api.EventName{api.EventSessionError}, apptest.Names(events))
	assert.Contains(t, apptest.Data[api.SessionEnd](t, events[0]).Error, `there is no workspace "typo"`)
}

func TestACouncilReviewsATasksDiffAsStepsOfTheSession(t *testing.T) {
	t.Parallel()
	script := workflowtest.Script{
		"planner":              {workflowtest.Plan(greetTask)},
		"implementer t1":       {workflowtest.Write("greet.go", "panic()\n"), workflowtest.Say("Done.")},
		"implementer t1 again": {workflowtest.Read("greet.go"), workflowtest.Write("greet.go", "doubtful()\n"), workflowtest.Say("Done.")},
	}
	dir, on := workspaceOf(t, nil)
	cluster, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		if visit, _ := workflowtest.Place(call); visit != "" {
			return script.Respond(call)
		}
		reply := debatetest.Parse(call).Reply()
		reply.Vote = "Escalate"
		if strings.Contains(call.Text(), "+panic()") {
			reply.Vote = "RequestChanges"
		}
		return reply.Response()
	}, on, func(c *config.Config) { c.WorkflowsDir = "../../examples/workflows" })
	assert.Len(t, apptest.As[[]workflow.Graph](node.Get("/workflows"), http.StatusOK), 3)

	id := node.CreateSession(strings.Replace(pipelineSession, "role_pipeline", "council_review", 1)).SessionID

	assert.Contains(t, node.AwaitSession(id).PendingApproval.Reason, "held its verdict")
	calls := len(cluster.Model.Calls())
	apptest.As[api.Session](node.Post(apptest.SessionPath(id)+"/approve", `{"decision": "approve"}`), http.StatusOK)
	session := node.AwaitSession(id)
	require.Equal(t, run.Completed, session.Status, session.ErrorMessage)
	assert.Len(t, cluster.Model.Calls(), calls, "the gate repeats none of the council's calls")
	assert.Equal(t, "RequestChanges", session.Visits[2].Review.Outcome)
	assert.Equal(t, workflow.TaskApproved, session.Tasks[0].Status)
	assert.Equal(t, workflowtest.Files{"greet.go": "doubtful()\n"}, workflowtest.FilesIn(t, dir))
	assert.Contains(t, node.Get(apptest.SessionPath(id)+"/events?pageSize=100").Body, "stage/3/council/debate/round/1/seat/QA")
}

func TestTheSimulatedProviderPlaysAWholePipelineAndSaysSo(t *testing.T) {
	t.Parallel()
	dir, on := workspaceOf(t, nil)
	_, node := apptest.Start(t, debatetest.Agree, on, func(c *config.Config) { c.Provider, c.ProviderURL, c.Model = provider.Simulated, "", "" })

	session := node.AwaitSession(node.CreateSession(pipelineSession).SessionID)

	require.Equal(t, run.Completed, session.Status, session.ErrorMessage)
	assert.True(t, session.Simulated)
	assert.NotEmpty(t, workflowtest.FilesIn(t, dir))
}

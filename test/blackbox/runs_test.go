package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/workflowtest"
)

func TestARunIsItsDebateWithAKindAndOnlyItsTenantFindsIt(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	id := apptest.As[api.Debate](node.Post("/debates", `{"question": "Tabs or spaces?"}`), http.StatusCreated).DebateID

	assert.JSONEq(t, `{"kind":"debate",`+node.Get(apptest.Path(id)).Body[1:], node.Get("/runs/"+string(id)).Body)
	unknown := node.Get("/runs/" + string(run.NewID())).Problem(http.StatusNotFound).Detail
	assert.Equal(t, unknown, node.With("X-Tenant-Id", "other").Get("/runs/"+string(id)).Problem(http.StatusNotFound).Detail)
	assert.Equal(t, unknown, node.Get("/runs/nonsense").Problem(http.StatusNotFound).Detail)
}

func TestARunIsItsSessionWithAKindWhereSessionsAreOn(t *testing.T) {
	t.Parallel()
	_, on := workspaceOf(t, nil)
	cluster, node := apptest.Start(t, workflowtest.Pipeline(greetTask).Respond, on)
	id := node.CreateSession(pipelineSession).SessionID
	node.AwaitSession(id)
	path := "/runs/" + string(id)

	assert.JSONEq(t, `{"kind":"session",`+node.Get(apptest.SessionPath(id)).Body[1:], node.Get(path).Body)
	node.With("X-Tenant-Id", "other").Get(path).Problem(http.StatusNotFound)
	off := cluster.API(func(c *config.Config) { c.WorkspaceRoot = "" })
	assert.Contains(t, off.Get(path).Problem(http.StatusNotFound).Detail, "DELIBERA_WORKSPACE_ROOT")
}

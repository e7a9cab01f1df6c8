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
	"delibera/test/rig/llmtest"
	"delibera/test/rig/storetest"
	"delibera/test/rig/workflowtest"
)

func TestTheDocumentedACLRuleAllowsCorporaSessionsPermitsAndTheCache(t *testing.T) {
	t.Parallel()
	server := storetest.Redis(t)
	server.AddDocumentedUser(t, "../../docs/redis.md")
	_, on := workspaceOf(t, nil)
	_, node := apptest.Start(t, func(call llmtest.Call) llmtest.Response {
		if len(call.Tools) > 0 {
			return workflowtest.Plan(greetTask)
		}
		return debatetest.Agree(call)
	}, on, func(c *config.Config) {
		c.RedisURL, c.Cache, c.ProviderConcurrency = "redis://delibera:secret@"+server.Addr, config.CacheRedis, new(1)
	})

	id := string(apptest.As[api.Corpus](node.Post("/corpora", `{"name": "Handbook"}`), http.StatusCreated).ID)
	for range 2 {
		apptest.As[api.Document](node.Post("/corpora/"+id+"/documents", `{"source": "a", "content": "Backups are kept."}`), http.StatusCreated)
	}
	apptest.As[api.Debate](node.Post("/debates", `{"question": "Backups?", "corpusIds": ["`+id+`"]}`), http.StatusCreated)
	assert.Equal(t, http.StatusNoContent, node.Delete("/corpora/"+id).Status)
	session := node.CreateSession(`{"workflow": "task_planning", "request": "Greet.", "workspace": "site"}`)
	assert.Equal(t, run.Completed, node.AwaitSession(session.SessionID).Status)

	server.AssertNothingDenied(t)
}

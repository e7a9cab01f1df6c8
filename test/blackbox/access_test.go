package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"delibera/internal/app/config"
	"delibera/internal/queue/run"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/testenv"
)

func withKeys(c *config.Config) { c.APIKeys = "acme:acme-old-key,acme:acme-new-key,globex:globex-key" }

func bearer(node *apptest.Node, key string) *apptest.Client {
	return node.With("Authorization", "Bearer "+key)
}

func TestWithKeysOnlyTheProbesAreOpen(t *testing.T) {
	t.Parallel()
	node := idle(t, withKeys)
	id := bearer(node, "acme-old-key").Create(question).DebateID
	routes := append(routesOf(id),
		route{http.MethodPost, "/debates"}, route{http.MethodPost, "/debates/async"}, route{http.MethodGet, "/debates"},
		route{http.MethodGet, "/templates"}, route{http.MethodGet, "/templates/general"}, route{http.MethodGet, "/diagnostics"})

	for _, r := range routes {
		for _, authorization := range []string{"", "Bearer", "Bearer wrong", "Bearer ACME-OLD-KEY", "acme-old-key"} {
			reply := node.With("Authorization", authorization).With("X-Tenant-Id", "acme").Do(r.method, r.path, "")
			reply.Problem(http.StatusUnauthorized)
			assert.Equal(t, "Bearer", reply.Header.Get("WWW-Authenticate"))
		}
		bearer(node, "globex-key").With("X-Tenant-Id", "acme").Do(r.method, r.path, "").Problem(http.StatusForbidden)
	}
	assert.Equal(t, http.StatusOK, node.Get("/health").Status)
	assert.Equal(t, http.StatusOK, node.Get("/ready").Status)
}

func TestTheKeyDecidesTheTenant(t *testing.T) {
	t.Parallel()
	node := idle(t, withKeys)

	d := bearer(node, "acme-old-key").Create(question)

	assert.EqualValues(t, "acme", d.TenantID)
	for _, r := range routesOf(d.DebateID) {
		bearer(node, "globex-key").Do(r.method, r.path, "").Problem(http.StatusNotFound)
	}
	assert.Equal(t, d, node.With("Authorization", "bearer acme-new-key").With("X-Tenant-Id", "acme").Debate(d.DebateID))
}

func TestKeysAndPromptsReachNoLogAndNoError(t *testing.T) {
	t.Parallel()
	const (
		providerKey = "provider-key-123"
		private     = "the merger with Initech"
	)
	cluster, node := apptest.Start(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		switch ask.Model {
		case "echoing":
			return llmtest.Response{Status: http.StatusBadRequest, Error: "bad request from " + ask.Header.Get("Authorization")}
		case "rambling":
			return llmtest.Response{Text: "I would rather not discuss " + private}
		default:
			return ask.Reply().Response()
		}
	}), withKeys, func(c *config.Config) { c.ProviderAPIKey = providerKey })
	client := bearer(node, "acme-old-key")
	body := func(model string) string {
		return `{"templateId": "risk-committee", "question": "What of ` + private + `?", "inputData": {"plan": "` + private + `"},
			"options": {"maxRounds": 1, "models": {"Architect": {"model": "` + model + `"}, "RiskManager": {"model": "` + model + `"}}}}`
	}

	complete(t, client, body("sound"))
	said := client.Post("/debates", body("echoing")).Problem(http.StatusBadGateway).Detail +
		client.Post("/debates", body("rambling")).Problem(http.StatusBadGateway).Detail +
		client.Post("/debates", body("sound")+"}").Problem(http.StatusBadRequest).Detail +
		bearer(node, "mistyped-key").Get("/debates").Body +
		client.With("X-Tenant-Id", "globex").Get("/debates").Body +
		client.Get("/diagnostics").Body

	testenv.Until(t, "a failure is logged", func() bool { return cluster.Logs.Has("run failed") })
	for _, secret := range []string{providerKey, "acme-old-key", "mistyped-key", private} {
		assert.NotContains(t, said, secret)
		assert.NotContains(t, cluster.Logs.String(), secret)
	}
}

func TestABrowserOnAnotherSiteCannotWrite(t *testing.T) {
	t.Parallel()
	node := idle(t, func(c *config.Config) { c.PublicURL = "https://council.example/base" })
	id := node.Create(question).DebateID

	for _, page := range []*apptest.Client{
		node.With("Origin", "https://other.example"),
		node.With("Origin", "null"),
		node.With("Sec-Fetch-Site", "cross-site"),
	} {
		page.With("Content-Type", "text/plain").Post("/debates/async", question).Problem(http.StatusForbidden)
		page.Delete(apptest.Path(id)).Problem(http.StatusForbidden)
		assert.Empty(t, page.Get("/debates").Header.Get("Access-Control-Allow-Origin"))
	}

	ids, _ := list(node.Client, "?status=Pending")
	assert.Equal(t, []run.ID{id}, ids)
	for _, origin := range []string{node.URL, "https://council.example"} {
		assert.Equal(t, http.StatusAccepted, node.With("Origin", origin).Post("/debates/async", question).Status, origin)
	}
}

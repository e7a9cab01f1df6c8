package blackbox_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"

	"delibera/internal/app/apiserver"
	"delibera/internal/app/config"
	"delibera/internal/engine/council"
	"delibera/internal/engine/debate"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
)

const fullScenario = `{
	"question": "Ship?", "label": "Friday's release", "strategy": "critique", "maxRounds": 3, "temperature": 0.25,
	"systemPrompt": "We sell lamps.", "knowledgeText": "Fridays are busy.", "inputData": {"version": "9.1"},
	"members": [
		{"role": "Ops", "persona": "You carry the pager.", "provider": "far", "weight": 2},
		{"role": "Dev", "model": "large"}, {"role": "Sales"}, {"role": "Legal"}],
	"votingStrategy": "weighted", "memberWeights": {"dev": 1.5},
	"chairman": {"provider": "far", "model": "large", "systemPrompt": "Be terse.", "openingStatement": "Welcome, all."},
	"outcomes": [{"name": "Ship", "disposition": "approving", "meaning": "Out it goes.", "tolerates": "nitpick"}, {"name": "Wait", "disposition": "holding"}],
	"outputSchema": "{\"type\":\"object\",\"required\":[\"lamps\"]}",
	"options": {"earlyStop": false}
}`

func TestEveryFieldOfAScenarioTakesEffect(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Script(func(ask debatetest.Ask) llmtest.Response {
		if strings.Contains(ask.Text(), `"required":["lamps"]`) {
			return llmtest.Response{Text: `{"lamps":3}`}
		}
		reply := ask.Reply()
		if ask.Role == "Sales" || ask.Role == "Legal" {
			reply.Vote = "Wait"
		}
		return reply.Response()
	}))
	pricedProviders(cluster)
	cluster.Worker()
	node := cluster.API()

	assert.Equal(t, api.ScenarioCheck{
		Valid: true, MemberCount: 4, Strategy: council.Critique, MaxRounds: 3, HasChairman: true,
		VotingStrategy: council.Weighted, Roles: []council.Role{"Ops", "Dev", "Sales", "Legal"},
	}, apptest.As[api.ScenarioCheck](node.Post("/scenarios/validate", fullScenario), http.StatusOK))
	assert.Equal(t, "0", node.Get("/debates").Header.Get("X-Total-Count"))

	id := apptest.As[api.Debate](node.Post("/scenarios/async", fullScenario), http.StatusAccepted).DebateID

	events := node.StreamAt("/scenarios/" + string(id) + "/stream").Rest()
	require.Equal(t, []api.EventName{api.EventRound, api.EventRound, api.EventRound, api.EventCompleted}, apptest.Names(events))
	assert.Equal(t, "attack", apptest.Data[debate.Round](t, events[1]).Phase)
	d := node.Debate(id)
	assert.Equal(t, "Friday's release", d.Label)
	assert.Equal(t, council.Count{Candidate: "Ship", Votes: 2, Score: 3.5}, d.Voting.Tally[0])
	assert.Equal(t, "Ship", d.Verdict.Recommendation)
	assert.JSONEq(t, `{"lamps":3}`, d.Verdict.RawJSON)
	models := map[council.Role]string{"Ops": "medium", "Dev": "large", "Sales": "small", "Legal": "small", council.Chairman: "large"}
	for _, call := range cluster.Model.Calls() {
		role := debatetest.Parse(call).Role
		rules := strings.Contains(call.Text(), "The ballots have been counted")
		assert.Equal(t, models[role], call.Model)
		assert.Equal(t, new(0.25), call.Temperature)
		for text, shown := range map[string]bool{
			"We sell lamps.": true, "Fridays are busy.": !rules, "version: 9.1": !rules, "Ship (Approving, tolerates Nitpick): Out it goes.": true,
			"You carry the pager.": role == "Ops", "Be terse.": role == council.Chairman, "Welcome, all.": role != council.Chairman,
		} {
			assert.Equal(t, shown, strings.Contains(call.Text(), text), "%s: %s", role, text)
		}
	}
}

func TestABadScenarioIsRefusedByFieldAndItsSchemaReachesNothingOutside(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetched.Add(1)
		_, _ = w.Write([]byte(`{}`))
	}))
	defer outside.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	node := apptest.New(t, debatetest.Agree).API()
	const one = `"members":[{"role":"A"}]`
	schema := func(format string, args ...any) string {
		return one + `,"chairman":{},"outputSchema":` + fmt.Sprintf(format, args...)
	}

	for fields, want := range map[string]string{
		`"members":[]`:                                              "members",
		`"members":[{"role":"A"},{"role":"a"}]`:                     "members[1].role",
		`"members":[{"role":"A","weight":0}]`:                       "members[0].weight",
		`"members":[{"role":"A","provider":"x"}]`:                   "members[0]",
		one + `,"strategy":"duel"`:                                  "strategy",
		one + `,"memberWeights":{"B":1}`:                            "memberWeights.B",
		one + `,"outputSchema":{}`:                                  "outputSchema",
		schema(`"not JSON"`):                                        "outputSchema",
		schema(`{"type":"array"}`):                                  "outputSchema",
		schema(`{"type":7}`):                                        "outputSchema",
		schema(`{"$ref":"#"}`):                                      "outputSchema",
		schema(`{"$ref":%q}`, "file://"+file):                       "outputSchema",
		schema(`{"$ref":%q}`, outside.URL):                          "outputSchema",
		schema(`{"$schema":%q}`, outside.URL):                       "outputSchema",
		schema(`{"$id":%q,"items":{"$ref":"b"}}`, outside.URL+"/a"): "outputSchema",
	} {
		for _, route := range []string{"/scenarios", "/scenarios/validate"} {
			assert.Contains(t, node.Post(route, `{"question":"Ship?",`+fields+`}`).Problem(http.StatusBadRequest).Errors, want, fields)
		}
	}
	assert.Zero(t, fetched.Load())
}

func TestACouncilInTemplatesDirSitsAndABadOneIsNamedByFileAndLine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(weight string) {
		text := "id: release\nmembers:\n  - role: Ops\n    persona: You carry the pager.\n    weight: " + weight + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "release.yaml"), []byte(text), 0o600))
	}
	write("2")
	cluster := apptest.New(t, debatetest.Agree)
	cluster.Worker()
	node := cluster.API(func(c *config.Config) { c.TemplatesDir = dir })

	assert.Equal(t, http.StatusCreated, node.Post("/debates", `{"templateId":"Release","question":"Ship?"}`).Status)
	assert.Contains(t, cluster.Model.Calls()[0].Text(), "You carry the pager.")
	assert.Equal(t, http.StatusOK, node.Get("/templates/code-review").Status)

	write("0")
	cfg := cluster.Config
	cfg.TemplatesDir = dir
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	require.ErrorContains(t, apiserver.Serve(t.Context(), listener, cfg, zap.NewNop()), "release.yaml:5")
}

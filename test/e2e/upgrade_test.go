package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/llmtest"
	"delibera/test/rig/stack"
	"delibera/test/rig/storetest"
	"delibera/test/rig/testenv"
	"delibera/test/rig/workflowtest"
)

// An upgrade is today's API on the data in testdata/v1, which a released version stored.
type upgrade struct {
	*apptest.Client
	ids   map[string]run.ID
	env   testenv.Env
	redis *redis.Client
	model *llmtest.Server
	// site is the workspace of the parked session.
	site string
}

func frozen(t *testing.T, name string) string {
	t.Helper()
	return testenv.ReadFile(t, filepath.Join("testdata", "v1", name))
}

func startUpgrade(t *testing.T) upgrade {
	t.Parallel()
	url, root := storetest.URL(t), t.TempDir()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	for line := range strings.Lines(frozen(t, "redis.jsonl")) {
		var command []any
		require.NoError(t, json.Unmarshal([]byte(line), &command))
		require.NoError(t, client.Do(t.Context(), command...).Err())
	}

	session := workflowtest.Script{"implementer t2": {{}, workflowtest.Write("part.go", "package site\n"), workflowtest.Say("Done.")}}
	u := upgrade{redis: client, site: filepath.Join(root, "default", "site"), model: llmtest.NewServer(t, func(call llmtest.Call) llmtest.Response {
		if visit, _ := workflowtest.Place(call); visit != "" {
			return session.Respond(call)
		}
		return debatetest.Agree(call)
	})}
	workflowtest.Files{"greet.go": "package site\n\nconst Greeting = \"Hello\"\n"}.Put(t, u.site)
	require.NoError(t, json.Unmarshal([]byte(frozen(t, "ids.json")), &u.ids))
	u.env = stack.Settings(url, u.model.URL).With(testenv.Env{
		"DELIBERA_STATE_TTL": "876000h", "DELIBERA_STALLED_AFTER": "2s", "DELIBERA_CACHE": "redis",
		"DELIBERA_EMBEDDING_MODEL": "embedder", "DELIBERA_WORKSPACE_ROOT": root, "DELIBERA_PUBLIC_URL": "http://delibera.example",
	})
	u.Client = startAPI(t, u.env)
	return u
}

// asks are the calls made for the debate with a question, since the upgrade.
func (u upgrade) asks(question string) []debatetest.Ask {
	var asks []debatetest.Ask
	for _, call := range u.model.Calls() {
		if ask := debatetest.Parse(call); ask.Question == question {
			asks = append(asks, ask)
		}
	}
	return asks
}

// finish waits for a debate's verdict, and checks that its log still begins as it was stored.
func (u upgrade) finish(t *testing.T, name string) api.Debate {
	t.Helper()
	d := u.Await(u.ids[name])
	require.Equal(t, run.Completed, d.Status, d.ErrorMessage)
	log := u.Get(apptest.Path(d.DebateID) + "/events?pageSize=100").Body
	position := 0
	for line := range strings.Lines(frozen(t, "redis.jsonl")) {
		if command := gjson.Parse(line).Array(); command[0].Str == "RPUSH" && strings.HasSuffix(command[1].Str, string(d.DebateID)) {
			assert.JSONEq(t, command[2].Str, gjson.Get(log, fmt.Sprint("entries.", position)).Raw)
			position++
		}
	}
	return d
}

// assertHolds checks that a JSON value has all that an older one had. It may have more fields.
func assertHolds(t *testing.T, path string, old, now gjson.Result) {
	t.Helper()
	switch {
	case old.IsObject():
		for name, value := range old.Map() {
			assertHolds(t, path+"."+name, value, now.Get(gjson.Escape(name)))
		}
	case old.IsArray() && assert.Len(t, now.Array(), len(old.Array()), path):
		for i, value := range old.Array() {
			assertHolds(t, fmt.Sprint(path, ".", i), value, now.Array()[i])
		}
	default:
		assert.Equal(t, old.Value(), now.Value(), path)
	}
}

func TestAllThatWasStoredReadsAsItDid(t *testing.T) {
	u := startUpgrade(t)

	for line := range strings.Lines(frozen(t, "replies.jsonl")) {
		path := gjson.Get(line, "path").Str
		assertHolds(t, path, gjson.Get(line, "reply"), gjson.Parse(u.Get(path).Body))
	}
	assert.Equal(t, "12", u.Get("/debates").Header.Get("X-Total-Count"))
	assert.Equal(t, "2", u.Get("/sessions").Header.Get("X-Total-Count"))
	assert.Equal(t, []api.EventName{api.EventRound, api.EventRound, api.EventCompleted}, apptest.Names(u.Stream(u.ids["finished"]).Rest()))
	assert.Contains(t, u.Get(apptest.Path(u.ids["finished"])+"/export/markdown").Body, "The name reaches the query unescaped.")
	hits := u.Post("/corpora/"+string(u.ids["corpus"])+"/search", `{"query": "password"}`).Body
	assert.Equal(t, "Logging", gjson.Get(hits, "0.title").Str)
	assert.Equal(t, "hybrid", gjson.Get(hits, "0.matchedBy").Str)
	repeat := u.With("Idempotency-Key", "build-41").Post("/debates/async", frozen(t, "request.json")).Body
	assert.EqualValues(t, u.ids["finished"], gjson.Get(repeat, "debateId").Str)
}

func TestStoredResultsReplayToTheirDigests(t *testing.T) {
	u := startUpgrade(t)

	for _, name := range []string{"finished", "cacheHit", "steered", "inParts", "grounded", "session"} {
		out, err := runToEnd(t, binaries.CLI, nil, "replay", "--server", u.URL, string(u.ids[name]))

		require.NoError(t, err, out)
		assert.Contains(t, out, "It matches", name)
		assert.Equal(t, name != "session", strings.Contains(out, "the verdict was not rebuilt"), name)
	}

	log := "delibera:log:" + string(u.ids["finished"])
	end := u.redis.LIndex(t.Context(), log, -1).Val()
	require.NoError(t, u.redis.LSet(t.Context(), log, -1, strings.Replace(end, "Blocker", "Nitpick", 1)).Err())
	out, err := runToEnd(t, binaries.CLI, nil, "replay", "--server", u.URL, string(u.ids["finished"]))
	require.Error(t, err)
	assert.Contains(t, out, "the log has changed")
}

func TestRunsInFlightFinishWithoutPayingAgain(t *testing.T) {
	u := startUpgrade(t)
	const approve = `{"decision": "APPROVE"}`
	for _, path := range []string{apptest.Path(u.ids["parked"]), apptest.Path(u.ids["parkedUnverified"]), apptest.SessionPath(u.ids["parkedSession"])} {
		require.Equal(t, http.StatusOK, u.Post(path+"/approve", approve).Status)
	}
	u.ids["retry"] = apptest.As[api.Debate](u.Post(apptest.Path(u.ids["failed"])+"/retry", ""), http.StatusAccepted).DebateID
	binaries.StartWorker(t, u.env)

	assert.Equal(t, "Merge", u.finish(t, "queued").Verdict.Recommendation)
	assert.Equal(t, "Merge", u.finish(t, "parked").Verdict.Recommendation)
	assert.Equal(t, "a Blocker is still Open: F1 (unverified)", u.finish(t, "parkedUnverified").Verdict.HeldBecause,
		"the gate did not show it as standing in the way, so the person has not waived it")
	u.finish(t, "retry")
	for _, question := range []string{"parked", "parkedUnverified", "failed"} {
		assert.Len(t, u.asks(question), 1, "only the chairman had yet to speak on %s", question)
	}

	var findings []string
	for _, f := range u.finish(t, "halfRun").Verdict.Findings {
		findings = append(findings, fmt.Sprint(f.ID, " ", f.Status, " ", f.RaisedBy, f.SupportedBy, f.ChallengedBy))
	}
	assert.Equal(t, []string{
		"F1 Open [Reviewer] [] [Reviewer]", "F1b Open [SecurityEngineer] [] []", "F3 Open [TechLead] [] []", "F2 Open [QA] [Defender] []",
	}, findings)
	assert.Len(t, slices.DeleteFunc(u.asks("halfRun"), func(ask debatetest.Ask) bool { return ask.Round != 1 && ask.Round != 2 }), 3)

	assert.Empty(t, u.finish(t, "halfRead").Verdict.Coverage.Gaps)
	for _, ask := range u.asks("halfRead") {
		assert.NotContains(t, ask.Text(), "value0x0 ", "every seat had read the first part")
		assert.False(t, ask.Role == "QA" && strings.Contains(ask.Text(), "value15x29 "), "QA had read the last part")
	}

	again := u.Await(u.Create(frozen(t, "request.json")).DebateID)
	assert.False(t, *again.CacheHit, "a verdict under the earlier rules answers no new request")

	session := u.AwaitSession(u.ids["parkedSession"])
	assert.Equal(t, run.Completed, session.Status, session.ErrorMessage)
	assert.Contains(t, workflowtest.FilesIn(t, u.site), "part.go")
	for _, call := range u.model.Calls() {
		assert.NotContains(t, call.Text(), "Greeting", "the first task had been reviewed")
	}
}

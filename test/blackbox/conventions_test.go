package blackbox_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/queue/run"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

// dial sends only the head of a request whose body has the size.
func dial(t *testing.T, url, methodAndPath string, size int) net.Conn {
	t.Helper()
	host := strings.TrimPrefix(url, "http://")
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", host)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n", methodAndPath, host, size)
	require.NoError(t, err)
	return conn
}

func TestRoutesLiveUnderThePrefixOnly(t *testing.T) {
	t.Parallel()
	node := idle(t)

	health := node.Get("/health")
	assert.Equal(t, "Healthy", health.Body)
	assert.Contains(t, health.Header.Get("Content-Type"), "text/plain")
	assert.Equal(t, http.StatusOK, node.Get("/ready").Status)
	assert.Equal(t, http.StatusOK, node.Get("/debates/").Status)
	for _, path := range []string{"/debates", "/health", "/api/v2/debates"} {
		assert.Contains(t, node.Get(node.URL+path).Problem(http.StatusNotFound).Detail, "/api/v1")
	}
	node.Do(http.MethodPut, "/debates", question).Problem(http.StatusMethodNotAllowed)
}

func TestABodyIsReadAsPeopleSendIt(t *testing.T) {
	t.Parallel()
	node := idle(t)
	const clean = "{\n\"templateId\": \"code-review\",\n\"question\": \"Naïve?\",\n\"options\": {\"votingStrategy\": \"BordaCount\"}\n}\n"
	// With one key, only a request that means the same gets the same debate.
	client := node.With("Idempotency-Key", "one")
	want := client.Create(clean)

	for name, body := range map[string]string{
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"a BOM":       "\ufeff" + clean,
		"letter case": strings.NewReplacer("templateId", "TEMPLATEID", "question", "Question", "options", "Options").Replace(clean),
		"nulls":       strings.Replace(clean, "{", `{"knowledgeText": null, "corpusIds": null,`, 1),
	} {
		assert.Equal(t, want, client.Create(body), name)
	}
	assert.Equal(t, want, client.With("Content-Type", "application/x-www-form-urlencoded").Create(clean), "curl -d")
	assert.Equal(t, "code-review", node.Create(strings.ToUpper(clean)).TemplateID)
	assert.Equal(t, want, node.Debate(run.ID(strings.ToUpper(string(want.DebateID)))))
}

func TestWhatIsIgnoredIsNamedInWarnings(t *testing.T) {
	t.Parallel()
	node := idle(t)

	for body, want := range map[string]string{
		`{"question": "Q", "template": "code-review"}`:                                                  `"template"`,
		withOptions(`{"rounds": 2}`):                                                                    `"options.rounds"`,
		`{"question": "Q", "templateId": "code-review", "inputData": {"diff": ""}}`:                     "inputData.diff",
		`{"question": "Q", "templateId": "requirements-review", "options": {"memberWeights":{"QA":2}}}`: "weights were ignored",
	} {
		d := node.Create(body)
		require.Len(t, d.Warnings, 1, body)
		assert.Contains(t, d.Warnings[0], want)
		assert.Equal(t, d.Warnings, node.Debate(d.DebateID).Warnings)
	}
	assert.Empty(t, node.Create(withOptions(`{"streamingEnabled": true, "compressionStrategy": "Hybrid"}`)).Warnings)
}

func TestACorrelationIDIsEchoedAndReachesTheWorker(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	node, worker := cluster.API(), cluster.Worker()

	reply := node.With("X-Correlation-Id", "ticket-42").Post("/debates", question)

	assert.Equal(t, "ticket-42", reply.Header.Get("X-Correlation-Id"))
	assert.Contains(t, worker.Logs.String(), `"correlationId":"ticket-42"`)
	generated := node.Get("/health").Header.Get("X-Correlation-Id")
	assert.NotEqual(t, generated, node.Get("/health").Header.Get("X-Correlation-Id"))
}

func TestTheSameIdempotencyKeyAtTwoNodesAtOnceMakesOneDebate(t *testing.T) {
	t.Parallel()
	cluster, node := apptest.Start(t, debatetest.Agree)
	one, other := node.With("Idempotency-Key", "order-7"), cluster.API().With("Idempotency-Key", "order-7")

	replies := postAtOnce(t, 16, question, one, other)

	ids, _ := list(node.Client, "")
	require.Len(t, ids, 1)
	for _, reply := range replies {
		assert.Equal(t, ids[0], apptest.As[api.Debate](reply, http.StatusAccepted).DebateID)
	}
	assert.Equal(t, ids[0], complete(t, other, question).DebateID)
	assert.Len(t, cluster.Model.Calls(), callsPerDebate)
	one.Post("/debates/async", `{"question": "Another?"}`).Problem(http.StatusConflict)
	assert.NotEqual(t, ids[0], one.With("X-Tenant-Id", "acme").Create(question).DebateID)
}

func TestAnotherTenantCannotTellADebateFromNone(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	owner := node.With("X-Tenant-Id", "acme")
	d := complete(t, owner, question)
	require.EqualValues(t, "acme", d.TenantID)

	for _, tenant := range []string{"", "ACME", "acme:", "*"} {
		stranger := node.With("X-Tenant-Id", tenant).With("X-Correlation-Id", "same")
		unknown := routesOf(run.NewID())
		for i, r := range routesOf(d.DebateID) {
			want := stranger.Do(r.method, unknown[i].path, "").Problem(http.StatusNotFound)
			assert.Equal(t, want, stranger.Do(r.method, r.path, "").Problem(http.StatusNotFound), r)
		}
		ids, total := list(stranger, "")
		assert.Empty(t, ids)
		assert.Equal(t, "0", total)
	}
	assert.Equal(t, d, owner.Debate(d.DebateID))
	for _, r := range routesOf("not-an-id") {
		owner.Do(r.method, r.path, "").Problem(http.StatusNotFound)
	}
}

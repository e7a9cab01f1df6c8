package blackbox_test

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
)

func nested(levels int) string {
	return `{"question": "Q", "inputData": ` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + `}`
}

func longQuestion(size int) string { return `{"question": "` + strings.Repeat("q", size) + `"}` }

func TestABadBodyIsA400ThatNamesTheField(t *testing.T) {
	t.Parallel()
	node := idle(t)
	review := func(options string) string {
		return `{"templateId": "code-review", "question": "Q", "options": ` + options + `}`
	}

	for _, tc := range []struct{ body, field, says string }{
		{``, "body", "empty"},
		{"{\n\"question\": \"Q\",\n}", "body", "line 3"},
		{`["Q"]`, "body", "an object"},
		{question + question, "body", "invalid JSON"},
		{"{\"question\": \"caf\xe9\"}", "body", "UTF-8"},
		{nested(api.MaxDepth + 1), "body", "64"},
		{`{}`, "question", "required"},
		{`{"question": " \n"}`, "question", "required"},
		{`{"question": 7}`, "question", "a string"},
		{longQuestion(api.MaxQuestionBytes + 1), "question", "64 KiB"},
		{`{"question": "Q", "templateId": "nope"}`, "templateId", "code-review"},
		{`{"question": "Q", "corpusIds": "one"}`, "corpusIds", "an array"},
		{review(`{"maxRounds": 0}`), "options.maxRounds", "20"},
		{review(`{"maxRounds": 21}`), "options.maxRounds", "20"},
		{review(`{"maxRounds": 1.5}`), "options.maxRounds", "whole number"},
		{review(`{"temperature": -0.1}`), "options.temperature", "2"},
		{review(`{"temperature": 2.1}`), "options.temperature", "2"},
		{review(`{"seed": "x"}`), "options.seed", "whole number"},
		{review(`{"votingStrategy": "Dice"}`), "options.votingStrategy", "BordaCount"},
		{review(`{"memberWeights": {"QA": 0}}`), "options.memberWeights.QA", "above 0"},
		{review(`{"memberWeights": {"Intern": 1}}`), "options.memberWeights.Intern", "TechLead"},
		{review(`{"models": {"Intern": {"model": "m"}}}`), "options.models.Intern", "Chairman"},
		{review(`{"models": {"QA": {"provider": "elsewhere"}}}`), "options.models.QA", "openai"},
	} {
		for _, path := range []string{"/debates", "/debates/async"} {
			problem := node.Post(path, tc.body).Problem(http.StatusBadRequest)
			assert.Contains(t, strings.Join(problem.Errors[tc.field], "\n"), tc.says, "%.80s: %v", tc.body, problem.Errors)
		}
	}
	_, total := list(node.Client, "")
	assert.Equal(t, "0", total, "a refused request leaves no record")
}

func TestOneRefusalNamesEveryBadField(t *testing.T) {
	t.Parallel()

	problem := idle(t).Post("/debates", `{"options": {"maxRounds": 99, "temperature": 9}}`).Problem(http.StatusBadRequest)

	assert.Len(t, problem.Errors, 3)
}

func TestABadQueryOrHeaderIsA400ThatNamesIt(t *testing.T) {
	t.Parallel()
	node := idle(t)
	path := apptest.Path(node.Create(question).DebateID)

	for path, field := range map[string]string{
		"/debates?page=0":                    "page",
		"/debates?page=x":                    "page",
		"/debates?page=9223372036854775807":  "page",
		"/debates?pageSize=101":              "pageSize",
		"/debates?status=Done":               "status",
		path + "/rounds?pageSize=-1":         "pageSize",
		path + "/stream?detail=every%20word": "detail",
	} {
		assert.Contains(t, node.Get(path).Problem(http.StatusBadRequest).Errors, field, path)
	}
	problem := node.With("X-Tenant-Id", strings.Repeat("t", 129)).Get("/debates").Problem(http.StatusBadRequest)
	assert.Contains(t, problem.Errors, "X-Tenant-Id")
}

func TestInputAtALimitIsAccepted(t *testing.T) {
	t.Parallel()
	node := idle(t)

	for _, body := range []string{
		longQuestion(api.MaxQuestionBytes),
		nested(api.MaxDepth),
		withOptions(`{"maxRounds": 20, "temperature": 2}`),
		question + strings.Repeat(" ", api.MaxBodyBytes-len(question)),
	} {
		assert.Less(t, len(node.Create(body).Label), 100)
	}
}

func TestABodyPastTheLimitIsRefusedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	conn := dial(t, idle(t).URL, "POST /api/v1/debates", api.MaxBodyBytes+1)

	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)

	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, resp.StatusCode)
	assert.Contains(t, string(body), "8 MiB")
}

// nginx does this, and answers 502 if the connection is reset under it.
func TestAClientThatSendsItsWholeBodyBeforeItReadsGetsTheRefusal(t *testing.T) {
	t.Parallel()
	node := idle(t)
	body := strings.Repeat(" ", 4*api.MaxBodyBytes)
	for path, status := range map[string]int{"/debates": http.StatusRequestEntityTooLarge, "/nowhere": http.StatusNotFound} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, node.URL+"/api/v1"+path, strings.NewReader(body))
		require.NoError(t, err)
		req.Close = true
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", req.Host)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })

		require.NoError(t, req.Write(conn))

		resp, err := http.ReadResponse(bufio.NewReader(conn), req)
		require.NoError(t, err)
		assert.Equal(t, status, resp.StatusCode)
		require.NoError(t, resp.Body.Close())
	}
}

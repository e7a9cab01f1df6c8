package openapi

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func serve(t *testing.T, method, path string) *httptest.ResponseRecorder {
	t.Helper()
	routes, err := Routes()
	require.NoError(t, err)
	reply := httptest.NewRecorder()
	routes[path].ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), method, path, nil))
	return reply
}

func TestThePageShowsEveryOperationAndItsLinksStayInside(t *testing.T) {
	t.Parallel()
	page := serve(t, http.MethodGet, ReferencePath).Body.String()
	ids := gjson.Get(serve(t, http.MethodGet, DocumentPath).Body.String(), "paths|@values|#.@values|@flatten|#.operationId").Array()

	require.NotEmpty(t, ids)
	for _, id := range ids {
		assert.Equal(t, 1, strings.Count(page, `<article id="`+id.Str+`"`), id.Str)
	}
	for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		if link[1] != "."+DocumentPath {
			assert.Equal(t, 1, strings.Count(page, ` id="`+strings.TrimPrefix(link[1], "#")+`"`), link[1])
		}
	}
}

func TestNoAliasBecomesNull(t *testing.T) {
	t.Parallel()
	assert.Empty(t, regexp.MustCompile(`.*\bnull,?\n`).FindAllString(serve(t, http.MethodGet, DocumentPath).Body.String(), -1))
}

func TestThePolicyAllowsThePagesStyleAndNothingElse(t *testing.T) {
	t.Parallel()
	reply := serve(t, http.MethodGet, ReferencePath)
	css := regexp.MustCompile(`(?s)<style>(.*)</style>`).FindSubmatch(reply.Body.Bytes())
	require.NotNil(t, css)
	sum := sha256.Sum256(css[1])

	assert.Contains(t, reply.Header().Get("Content-Security-Policy"),
		"default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"';")
}

func TestDescriptionsAndExamplesStayText(t *testing.T) {
	t.Parallel()
	page, err := render([]byte(`{"servers": [{"url": "/v"}], "info": {"description": "<b> and ` + "`<i>`" + `"}}`))
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;b&gt; and <code>&lt;i&gt;</code>")

	op := operation{Method: http.MethodPost, Path: "/things/{thingId}"}
	op.RequestBody.Content = ordered[media]{{"application/json", media{Example: []byte(`"it's"`)}}}
	commands, err := curl(op)
	require.NoError(t, err)
	assert.Equal(t, []string{`curl "$API/things/$thingId" \
  -H "Authorization: Bearer $KEY" \
  -d '"it'\''s"'`}, commands)
}

func TestAWriteIsRefused(t *testing.T) {
	t.Parallel()
	reply := serve(t, http.MethodPost, DocumentPath)

	assert.Equal(t, http.StatusMethodNotAllowed, reply.Code)
	assert.Equal(t, "application/problem+json", reply.Header().Get("Content-Type"))
}

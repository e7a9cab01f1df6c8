package console_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
)

const apiKey = "0123456789abcdef0123456789abcdef"

func withKey(c *config.Config) { c.APIKeys = "acme:" + apiKey }

func TestTheFilesAreOpenWhenTheAPIIsNot(t *testing.T) {
	t.Parallel()
	node := apptest.New(t, debatetest.Agree, withKey).API()
	node.Get("/debates").Problem(http.StatusUnauthorized)

	for path, contentType := range map[string]string{
		"/":                "text/html",
		"/ui":              "text/html",
		"/ui/":             "text/html",
		"/ui/js/main.js":   "text/javascript",
		"/ui/css/base.css": "text/css",
	} {
		reply := node.Get(node.URL + path)
		require.Equal(t, http.StatusOK, reply.Status, path)
		assert.Contains(t, reply.Header.Get("Content-Type"), contentType, path)
		assert.Contains(t, reply.Header.Get("Content-Security-Policy"), "default-src 'none'", path)
		assert.NotContains(t, reply.Header.Get("Content-Security-Policy"), "unsafe", path)

		again := node.With("If-None-Match", reply.Header.Get("ETag")).Get(node.URL + path)
		assert.Equal(t, http.StatusNotModified, again.Status, path)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	t.Parallel()
	node := apptest.New(t, debatetest.Agree).API()
	for _, path := range []string{"/ui/js", "/ui/js/", "/ui/missing.js", "/ui/../console.go", "/ui/%2e%2e/console.go", "/uix"} {
		assert.Equal(t, http.StatusNotFound, node.Get(node.URL+path).Status, path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, node.Post(node.URL+"/", "{}").Status)
}

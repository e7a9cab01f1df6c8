// Package openapi serves the description of the HTTP API: openapi.yaml as JSON, and a reference page made from it. It
// imports only api; a test in test/blackbox checks that the document matches the routes.
package openapi

import (
	"bytes"
	_ "embed" // for the document and the page
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/goccy/go-yaml"

	"delibera/internal/server/api"
)

// Where the document and its reference page are served.
const (
	DocumentPath  = "/api/v1/openapi.json"
	ReferencePath = "/openapi"
)

//go:embed openapi.yaml
var source []byte

// Routes returns the handlers by path. Neither needs a key.
func Routes() (map[string]http.Handler, error) {
	text, err := toJSON(source)
	if err != nil {
		return nil, fmt.Errorf("openapi.yaml: %w", err)
	}
	page, err := render(text)
	if err != nil {
		return nil, fmt.Errorf("the API reference: %w", err)
	}
	return map[string]http.Handler{
		DocumentPath:  file("application/json", text),
		ReferencePath: file("text/html; charset=utf-8", page),
	}, nil
}

// toJSON converts the YAML, keeping the order of keys and expanding anchors.
func toJSON(source []byte) ([]byte, error) {
	flat, err := yaml.YAMLToJSON(source)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = json.Indent(&text, flat, "", "  ")
	return text.Bytes(), err
}

// file returns the handler of a response that never changes.
func file(contentType string, body []byte) http.HandlerFunc {
	const writeLimit = 2 * time.Minute
	return func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeLimit)) // Any failure also shows in the write.
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			refuse(w, r)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", policy())
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}

func refuse(w http.ResponseWriter, r *http.Request) {
	const status = http.StatusMethodNotAllowed
	w.Header().Set("Allow", "GET, HEAD")
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(api.Problem{ // This fails only if the caller has gone.
		Type: "about:blank", Title: http.StatusText(status), Status: status,
		Detail: "this route is read with GET", CorrelationID: r.Header.Get("X-Correlation-Id"),
	})
}

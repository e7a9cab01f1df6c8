// Package wire is what the vendors' providers share: an HTTP transport that adds the credentials, the
// parsing of errors, and a record of which parameters each model refuses. It imports llm and no vendor
// SDK.
package wire

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"delibera/internal/llm"
)

// A Vendor is how one protocol differs from the others.
type Vendor struct {
	DefaultURL string
	KeyHeader  string  // empty for a bearer token
	Optional   []Param // what a request can do without, in the order to give it up

	// MayBeOllama marks a protocol that Ollama also serves, cutting long prompts
	// as it does so.
	MayBeOllama bool

	// These fields word the advice in errors. Each has a general default.
	IfUnreachable  string // what to try before checking the URL
	IfUnknownModel func(model string) string
	ModelNoun      string // what the vendor calls a model
}

// A Server is a vendor at one endpoint.
type Server struct {
	// URL has no credentials, query or trailing slash, and is safe to show.
	URL   url.URL
	Query url.Values // HTTP adds it to every request
	// HTTP signs each request, and turns every failure into an error for
	// [Server.Explain], so that no SDK sees a key or an error body.
	HTTP *http.Client

	vendor    Vendor
	settings  llm.Settings
	secrets   []string
	notOllama atomic.Bool

	mu      sync.Mutex
	refused map[asked]refusals
}

// New checks an endpoint without dialling it.
func New(endpoint llm.Endpoint, vendor Vendor) (*Server, error) {
	settings := cmp.Or(endpoint.Settings, llm.Settings{
		Type: "DELIBERA_PROVIDER", URL: "DELIBERA_PROVIDER_URL", APIKey: "DELIBERA_PROVIDER_API_KEY", Model: "DELIBERA_MODEL",
	})
	// The parser's own error would quote the URL, password and all.
	u, err := url.Parse(cmp.Or(strings.TrimSpace(endpoint.URL), vendor.DefaultURL))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New(settings.URL + " must be a URL that starts with http:// or https://")
	}
	key := strings.TrimSpace(endpoint.APIKey)
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, errors.New(settings.APIKey + " must be one line of text")
	}

	s := &Server{
		URL:      url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: strings.TrimRight(u.Path, "/")},
		Query:    u.Query(),
		vendor:   vendor,
		settings: settings,
		refused:  map[asked]refusals{},
	}
	header := s.credentials(u.User, key)
	for name := range endpoint.Headers {
		if header.Get(name) != "" {
			return nil, fmt.Errorf("the header %s already carries the credentials in %s or %s: give it only once", name, settings.APIKey, settings.URL)
		}
		header.Set(name, endpoint.Headers.Get(name))
		s.hideHeader(name, header.Get(name))
	}
	client := *cmp.Or(endpoint.HTTP, http.DefaultClient)
	client.Transport = &transport{next: cmp.Or(client.Transport, http.DefaultTransport), header: header, query: s.Query}
	s.HTTP = &client
	s.notOllama.Store(!vendor.MayBeOllama || s.URL.String() == vendor.DefaultURL)
	return s, nil
}

// credentials returns the headers that sign a request, and notes every secret
// in the endpoint for redaction.
func (s *Server) credentials(user *url.Userinfo, key string) http.Header {
	header := http.Header{}
	if user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%s:%s", user.Username(), password))
		header.Set("Authorization", "Basic "+basic)
		s.hide(basic, password, user.Username())
	}
	switch {
	case key == "":
	case s.vendor.KeyHeader == "":
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set(s.vendor.KeyHeader, key)
	}
	s.hide(key)
	for name, values := range s.Query {
		if name != "api-version" {
			s.hide(values...)
		}
	}
	return header
}

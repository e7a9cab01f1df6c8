package roster

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"delibera/internal/app/provider"
	"delibera/internal/llm"
	"delibera/internal/store/rates"
)

// A Provider is a named model server.
type Provider struct {
	Name string
	Type provider.Type
	// Concurrency is the most calls that all workers together make at once, or 0
	// for no limit.
	Concurrency int
	// Models are the names of its models, the default first. There is at least one.
	Models []string

	rate        rates.Limit
	endpoint    llm.Endpoint
	keyVariable string
	headers     map[string]string // as written, with their ${NAME}s
}

// URL is where the provider is reached, or empty for the vendor's own.
func (p Provider) URL() string { return p.endpoint.URL }

// Endpoint says how to reach the provider. Variables are read here and not at loading, so that a
// process that calls no model need not be given the secrets in them.
func (p Provider) Endpoint() (llm.Endpoint, error) {
	endpoint := p.endpoint
	if p.keyVariable != "" {
		endpoint.APIKey = strings.TrimSpace(os.Getenv(p.keyVariable))
		if endpoint.APIKey == "" {
			return llm.Endpoint{}, fmt.Errorf("%s is not set, and the providers file names it as apiKeyEnv", p.keyVariable)
		}
	}
	endpoint.Headers = http.Header{}
	for _, name := range slices.Sorted(maps.Keys(p.headers)) {
		var err error
		endpoint.Headers.Set(name, reference.ReplaceAllStringFunc(p.headers[name], func(ref string) string {
			variable := strings.Trim(ref, "${}")
			value := strings.TrimSpace(os.Getenv(variable))
			if value == "" || !httpguts.ValidHeaderFieldValue(value) {
				err = fmt.Errorf("%s must be set to one line of text, because the providers file puts it in the header %s", variable, name)
			}
			return value
		}))
		if err != nil {
			return llm.Endpoint{}, err
		}
	}
	return endpoint, nil
}

var (
	mistypedReference = regexp.MustCompile(`\$\{|(^| )\$[A-Z_][A-Z0-9_]*$`)
	reference         = regexp.MustCompile(`\$\{[A-Z_][A-Z0-9_]*\}`)
	// Go sends a request that has an Idempotency-Key again by itself, which could be paid for twice.
	reservedHeader = regexp.MustCompile(`(?i)^(host|accept|accept-encoding|content-(length|type|encoding)|transfer-encoding|` +
		`(proxy-)?connection|keep-alive|upgrade|te|trailer|expect|(x-)?idempotency-key)$`)
)

// headers returns a provider's headers by their canonical names. No flaw repeats a value, or a name that
// is not valid, since either could contain a secret.
func (l *loader) headers(field string, written map[string]string) map[string]string {
	headers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if !l.Require(field, httpguts.ValidHeaderFieldName(name), "a header's name is letters, digits and hyphens, as in X-Team: blue") {
			continue
		}
		at, canonical, value := field+"."+name, http.CanonicalHeaderKey(name), strings.TrimSpace(written[name])
		_, taken := headers[canonical]
		l.Require(at, !taken, "this header is also given in another letter case")
		l.Require(at, !reservedHeader.MatchString(name), "this header belongs to the protocol, and cannot be set")
		l.Require(at, value != "" && httpguts.ValidHeaderFieldValue(value), "its value must be one line of text")
		l.Require(at, !mistypedReference.MatchString(reference.ReplaceAllString(value, "")), "write a variable in capitals and braces, as in ${GATEWAY_KEY}")
		headers[canonical] = value
	}
	return headers
}

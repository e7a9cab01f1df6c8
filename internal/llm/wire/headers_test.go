package wire_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
	"delibera/test/rig/llmtest"
)

func TestHeadersGoOnEveryRequestAndStayOutOfErrors(t *testing.T) {
	t.Parallel()
	headers := http.Header{"X-Gateway": {"Bearer long-enough"}, "X-Token": {"pin"}, "X-Version": {"1"}, "User-Agent": {"ours"}}
	eachVendor(t, func(t *testing.T, v vendor) {
		var requests atomic.Int64
		remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			for name, values := range headers {
				assert.Equal(t, values, r.Header.Values(name), r.URL)
			}
			http.Error(w, "1 of long-enough and pin is wrong", http.StatusUnauthorized)
		}))
		defer remote.Close()
		provider, err := v.open(llm.Endpoint{URL: remote.URL + v.path, Headers: headers, HTTP: remote.Client()})
		require.NoError(t, err)

		_, err = llmtest.Collect(t, provider, llmtest.Request())
		errs := []error{err, provider.Check(t.Context(), "tiny")}
		if embedder, ok := provider.(llm.Embedder); ok {
			_, err = embedder.Embed(t.Context(), "tiny", []string{"a"})
			errs = append(errs, err)
		}
		assert.EqualValues(t, len(errs), requests.Load())
		for _, err := range errs {
			assert.ErrorContains(t, err, "1 of *** and *** is wrong")
		}
	})
}

func TestAHeaderMayNotReplaceTheKey(t *testing.T) {
	t.Parallel()
	eachVendor(t, func(t *testing.T, v vendor) {
		endpoint := llm.Endpoint{URL: "http://localhost", Headers: http.Header{v.keyHeader: {"other"}}}
		_, err := v.open(endpoint)
		require.NoError(t, err)
		endpoint.APIKey = apiKey
		_, err = v.open(endpoint)
		assert.ErrorContains(t, err, "give it only once")
	})
}

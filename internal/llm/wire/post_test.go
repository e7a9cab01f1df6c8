package wire

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/llm"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

func TestAPostedBodyIsLetGoOnceSentAndCanBeSentAgain(t *testing.T) {
	t.Parallel()
	prompt := strings.Repeat("a < b ", 1000)
	want := []byte(`"` + prompt + "\"\n")
	transport := roundTripper(func(req *http.Request) (*http.Response, error) {
		assert.EqualValues(t, len(want), req.ContentLength)
		assert.NoError(t, iotest.TestReader(req.Body, want))
		assert.Nil(t, req.Body.(*readOnceBody).unsent)
		again, err := req.GetBody()
		require.NoError(t, err)
		assert.NoError(t, iotest.TestReader(again, want))
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(""))}, nil
	})
	server, err := New(llm.Endpoint{URL: "http://model.invalid", HTTP: &http.Client{Transport: transport}}, Vendor{})
	require.NoError(t, err)

	resp, err := Post(t.Context(), server, server.URL.String(), func() string { return prompt })

	require.NoError(t, err)
	assert.NoError(t, resp.Body.Close())
}

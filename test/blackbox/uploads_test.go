package blackbox_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/doctest"
)

func TestAScannedPageWithOnlyAStampIsNamedInAWarning(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	s := newCorpusClient(t, node.Client, "Contracts")
	add := func(content string) api.Document {
		return apptest.As[api.Document](s.upload("contract.pdf", string(doctest.Pages(content))), http.StatusCreated)
	}

	scan := add(doctest.Scan + doctest.Lines("Scanned with an app"))

	require.Len(t, scan.Warnings, 1)
	assert.Regexp(t, `page 1\b.*OCR`, scan.Warnings[0])
	assert.Empty(t, add(doctest.Lines("A short page")).Warnings)
	assert.Empty(t, add("/Image Do "+doctest.Lines("Text under a logo.")).Warnings)
}

func TestAFormWithAMistakeStoresNothing(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	s := newCorpusClient(t, node.Client, "Notes")
	const field = "--b\r\nContent-Disposition: form-data; name="
	for want, form := range map[string]string{
		"file=@":   field + "file\r\n\r\nnotes.md\r\n",
		"metadata": field + "file; filename=a.txt\r\n\r\nText.\r\n" + field + "metadata\r\n\r\n{\"by\": \"Ren\xe9\"}\r\n",
	} {
		reply := s.With("Content-Type", "multipart/form-data; boundary=b").Post(s.path+"/documents", form+"--b--\r\n")
		assert.Equal(t, http.StatusBadRequest, reply.Status)
		assert.Contains(t, reply.Body, want)
	}
	assert.Empty(t, s.documents())
}

func TestUploadsFromAPipeDoNotReplaceEachOther(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	s := newCorpusClient(t, node.Client, "Notes")

	s.upload("-", "The first.")
	s.upload("-", "The second.")

	assert.Len(t, s.documents(), 2)
}

func TestAnUploadSaysWhatItReplaced(t *testing.T) {
	t.Parallel()
	_, node := apptest.Start(t, debatetest.Agree)
	s := newCorpusClient(t, node.Client, "Projects")
	first := s.upload("README.md", "# Billing\n\nIt sends invoices.")
	listed := gjson.Get(s.Get(s.path+"/documents").Body, "0").Raw

	second := s.upload("README.md", "# Search\n\nIt finds things.")

	assert.NotContains(t, first.Body, "replaced")
	assert.JSONEq(t, listed, gjson.Get(second.Body, "replaced").Raw)
	assert.NotContains(t, s.Get(s.path+"/documents").Body, "replaced")
}

package blackbox_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/app/config"
	"delibera/internal/app/provider"
	"delibera/internal/corpus"
	"delibera/internal/server/api"
	"delibera/test/rig/apptest"
	"delibera/test/rig/debatetest"
	"delibera/test/rig/doctest"
	"delibera/test/rig/llmtest"
)

const handbook = "# Handbook\n\n## Backups\n\nBackups are kept for 35 days in the Oslo vault.\n\n## Lunch\n\nSoup is served on Thursdays.\n"

func embedding(model string) apptest.Tweak {
	return func(c *config.Config) { c.EmbeddingModel = model }
}

// A corpusClient is one corpus, through one client.
type corpusClient struct {
	*apptest.Client
	t    *testing.T
	id   corpus.ID
	path string
}

func newCorpusClient(t *testing.T, client *apptest.Client, name string) corpusClient {
	t.Helper()
	made := apptest.As[api.Corpus](client.Post("/corpora", apptest.JSON(t, api.CreateCorpus{Name: name})), http.StatusCreated)
	return corpusClient{client, t, made.ID, "/corpora/" + string(made.ID)}
}

func (s corpusClient) add(source, content string) corpus.Document {
	reply := s.Post(s.path+"/documents", apptest.JSON(s.t, api.AddDocument{Content: content, Source: source}))
	return apptest.As[corpus.Document](reply, http.StatusCreated)
}

func (s corpusClient) upload(name, content string) apptest.Reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	file, err := form.CreateFormFile("file", name)
	require.NoError(s.t, err)
	_, err = file.Write([]byte(content))
	require.NoError(s.t, err)
	require.NoError(s.t, form.Close())
	return s.With("Content-Type", form.FormDataContentType()).Post(s.path+"/documents", body.String())
}

func (s corpusClient) search(query string) []corpus.Hit {
	return apptest.As[[]corpus.Hit](s.Post(s.path+"/search", apptest.JSON(s.t, api.Search{Query: query})), http.StatusOK)
}

func (s corpusClient) documents() []corpus.Document {
	return apptest.As[[]corpus.Document](s.Get(s.path+"/documents"), http.StatusOK)
}

func TestADocumentIsFoundFromAnyNodeWithItsPlace(t *testing.T) {
	t.Parallel()
	for model, method := range map[string]corpus.Method{"": corpus.ByKeyword, "embed": corpus.ByBoth} {
		t.Run(string(method), func(t *testing.T) {
			t.Parallel()
			cluster := apptest.New(t, debatetest.Agree, embedding(model))
			s := newCorpusClient(t, cluster.API().Client, "Policies")
			document := s.add("docs/handbook.md", handbook)

			s.Client = cluster.API().Client
			hit := s.search("how long are backups kept")[0]

			assert.Equal(t, document.ID, hit.DocumentID)
			assert.Equal(t, "Handbook", hit.Title)
			assert.Contains(t, hit.Text, "35 days")
			assert.Contains(t, hit.Heading, "Backups")
			assert.Equal(t, method, hit.MatchedBy)
			all := apptest.As[[]corpus.Corpus](s.Get("/corpora"), http.StatusOK)
			require.Len(t, all, 1)
			assert.Equal(t, 1, all[0].DocumentCount)
			s.Post("/corpora", `{"name": "policies"}`).Problem(http.StatusConflict)
		})
	}
}

func TestUploadsOfEachKindAndScriptAreSearchable(t *testing.T) {
	t.Parallel()
	s := newCorpusClient(t, apptest.New(t, debatetest.Agree).API().Client, "Uploads")
	for _, tc := range []struct{ name, content, query, want string }{
		{"a.md", "\ufeff# Pets\r\n\r\nThe ferret sleeps.\r\n", "ferret", "The ferret sleeps."},
		{"b.TXT", "Резервные копии хранятся тридцать дней.", "копии", "тридцать"},
		{"c.txt", "备份保留三十五天。", "备份", "三十五天"},
		{"d.html", "<title>T</title><script>hidden()</script><p>An <b>otter</b> swims.</p>", "otter", "An otter swims."},
		{"e.pdf", string(doctest.Pages(doctest.Lines("A badger digs."))), "badger", "A badger digs."},
		{"f.docx", string(doctest.Word(doctest.Paragraph("", "A stoat runs."), nil)), "stoat", "A stoat runs."},
	} {
		document := apptest.As[corpus.Document](s.upload(tc.name, tc.content), http.StatusCreated)
		hits := s.search(tc.query)
		require.Len(t, hits, 1, tc.name)
		assert.Equal(t, document.ID, hits[0].DocumentID, tc.name)
		assert.Contains(t, hits[0].Text, tc.want)
		assert.NotContains(t, hits[0].Text, "\r")
	}
}

func TestAFileWithNoTextIsRefusedByCauseAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newCorpusClient(t, apptest.New(t, debatetest.Agree).API().Client, "Refusals")
	for _, tc := range []struct{ name, content, cause string }{
		{"scan.pdf", string(doctest.Pages(doctest.Scan)), "scan"},
		{"program.txt", "\x7fELF\x02\x01\x00\x00\x00\x00", "binary"},
		{"latin.txt", "caf\xe9 au lait", "UTF-8"},
	} {
		assert.Contains(t, s.upload(tc.name, tc.content).Problem(http.StatusBadRequest).Errors["file"][0], tc.cause)
	}
	s.upload("long.txt", strings.Repeat("word ", corpus.MaxTextBytes/5+1)).Problem(http.StatusRequestEntityTooLarge)
	assert.Contains(t, s.Post(s.path+"/documents", `{"content": " "}`).Problem(http.StatusBadRequest).Errors, "content")
	assert.Contains(t, s.Post(s.path+"/documents", `{"content": "x", "metadata": 1}`).Problem(http.StatusBadRequest).Errors, "metadata")
	assert.Contains(t, s.Post(s.path+"/search", `{"query": "x", "topK": 0}`).Problem(http.StatusBadRequest).Errors, "topK")
	assert.Empty(t, s.documents())
}

func TestReplacedOrDeletedTextIsNeverFoundAgain(t *testing.T) {
	t.Parallel()
	s := newCorpusClient(t, apptest.New(t, debatetest.Agree, embedding("embed")).API().Client, "Changing")
	first := s.add("handbook.md", handbook)
	require.Contains(t, s.search("soup")[0].Text, "Soup")

	second := s.add("handbook.md", "Backups are kept for a week.")

	assert.Equal(t, first.ID, second.ID)
	hits := s.search("soup Thursdays Oslo backups")
	require.Len(t, hits, 1)
	assert.Equal(t, "Backups are kept for a week.", hits[0].Text)
	assert.Equal(t, http.StatusNoContent, s.Delete(s.path+"/documents/"+string(second.ID)).Status)
	assert.Empty(t, s.search("backups"))
	assert.Equal(t, http.StatusNoContent, s.Delete(s.path).Status)
	s.Get(s.path + "/documents").Problem(http.StatusNotFound)
}

func TestAFailedEmbeddingLeavesTheOldDocument(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree, embedding("embed"))
	s := newCorpusClient(t, cluster.API().Client, "Failing")
	s.add("handbook.md", handbook)

	cluster.Model.OnEmbed(func(llmtest.EmbedCall) llmtest.Response {
		return llmtest.Response{Status: http.StatusPaymentRequired, Error: "no credit"}
	})
	assert.Contains(t, s.upload("handbook.md", "New text.").Problem(http.StatusBadGateway).Detail, "no credit")

	cluster.Model.OnEmbed(nil)
	assert.Contains(t, s.search("backups")[0].Text, "35 days")
}

func TestAChangedEmbeddingModelIsAnErrorThatNamesBoth(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree, embedding("old-embed"))
	s := newCorpusClient(t, cluster.API().Client, "Moved")
	s.add("", handbook)

	s.Client = cluster.API(embedding("new-embed")).Client

	for path, body := range map[string]string{
		s.path + "/search":    `{"query": "backups"}`,
		s.path + "/documents": `{"content": "More."}`,
		"/debates/async":      fmt.Sprintf(`{"question": "Q", "corpusIds": [%q]}`, s.id),
	} {
		detail := s.Post(path, body).Problem(http.StatusConflict).Detail
		assert.Contains(t, detail, "old-embed", path)
		assert.Contains(t, detail, "new-embed", path)
	}
}

func TestAnotherTenantsCorpusIsNotFound(t *testing.T) {
	t.Parallel()
	s := newCorpusClient(t, apptest.New(t, debatetest.Agree).API().Client, "Private")
	document := s.add("", handbook)
	other := s.With("X-Tenant-Id", "other")

	for _, reply := range []apptest.Reply{
		other.Get(s.path), other.Get(s.path + "/documents"),
		other.Post(s.path+"/search", `{"query": "backups"}`), other.Post(s.path+"/documents", `{"content": "x"}`),
		other.Delete(s.path + "/documents/" + string(document.ID)), other.Delete(s.path),
		other.Post("/debates/async", fmt.Sprintf(`{"question": "Q", "corpusIds": [%q]}`, s.id)),
		other.Post("/scenarios/validate", fmt.Sprintf(`{"question": "Q", "members": [{"role": "A"}], "corpusIds": [%q]}`, s.id)),
	} {
		reply.Problem(http.StatusNotFound)
	}
	assert.JSONEq(t, "[]", other.Get("/corpora").Body)
	assert.Len(t, s.documents(), 1)
}

func TestCorporaCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	cluster := apptest.New(t, debatetest.Agree)
	on, off := cluster.API(), cluster.API(func(c *config.Config) { c.VectorStore = config.StoreOff })

	assert.True(t, apptest.As[api.Template](on.Get("/templates/general"), http.StatusOK).RAGEnabled)
	assert.False(t, apptest.As[api.Template](off.Get("/templates/general"), http.StatusOK).RAGEnabled)
	assert.Contains(t, off.Post("/debates", `{"question": "Q", "corpusIds": ["x"]}`).Problem(http.StatusBadRequest).Errors, "corpusIds")
	assert.Contains(t, off.Get("/corpora").Problem(http.StatusNotFound).Detail, "DELIBERA_VECTOR_STORE")
}

func TestRealServersEmbedACorpus(t *testing.T) {
	t.Parallel()
	for provider, start := range map[provider.Type]func(testing.TB) string{
		provider.Ollama: llmtest.OllamaEmbedder,
		provider.OpenAI: func(t testing.TB) string { return llmtest.LlamaEmbedder(t) + "/v1" },
	} {
		t.Run(string(provider), func(t *testing.T) {
			t.Parallel()
			url := start(t)
			cluster := apptest.New(t, debatetest.Agree, embedding(llmtest.TinyEmbedder), func(c *config.Config) { c.Provider, c.ProviderURL = provider, url })
			s := newCorpusClient(t, cluster.API().Client, "Real")
			s.add("a", "zzzz zzz zzzzz")
			s.add("b", "qqqq qqq qqqqq")

			hit := s.search("qqqqqqqq")[0]

			assert.Equal(t, "qqqq qqq qqqqq", hit.Text)
			assert.Equal(t, corpus.ByVector, hit.MatchedBy)
		})
	}
}

package client

import (
	"bytes"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"time"

	"delibera/internal/corpus"
	"delibera/internal/server/api"
)

// embeddingTimeout allows for a long document on a slow embedding server.
const embeddingTimeout = 30 * time.Minute

func corpusPath(id corpus.ID) string { return route("/corpora", string(id)) }

// Corpora lists the tenant's corpora.
func (c *Client) Corpora(ctx context.Context) ([]corpus.Corpus, error) {
	return call[[]corpus.Corpus](ctx, c, get("/corpora"))
}

// CreateCorpus makes an empty corpus.
func (c *Client) CreateCorpus(ctx context.Context, req api.CreateCorpus) (api.Corpus, error) {
	return post[api.Corpus](ctx, c, request{path: "/corpora", once: true}, req)
}

// DeleteCorpus removes a corpus and its documents.
func (c *Client) DeleteCorpus(ctx context.Context, id corpus.ID) error {
	return c.remove(ctx, request{path: corpusPath(id), once: true})
}

// Documents lists a corpus's documents.
func (c *Client) Documents(ctx context.Context, id corpus.ID) ([]corpus.Document, error) {
	return call[[]corpus.Document](ctx, c, get(corpusPath(id)+"/documents"))
}

// Upload indexes a file, in place of any document with the same source.
func (c *Client) Upload(ctx context.Context, id corpus.ID, source string, file api.File) (api.Document, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("file", file.Name)
	if err != nil {
		return api.Document{}, err
	}
	_, err = part.Write(file.Data)
	if err := errors.Join(err, form.WriteField("source", source), form.Close()); err != nil {
		return api.Document{}, err
	}
	return call[api.Document](ctx, c, request{
		method: http.MethodPost, path: corpusPath(id) + "/documents", body: body.Bytes(),
		header: http.Header{"Content-Type": {form.FormDataContentType()}}, timeout: embeddingTimeout,
	})
}

// DeleteDocument removes one document.
func (c *Client) DeleteDocument(ctx context.Context, id corpus.ID, document corpus.DocumentID) error {
	return c.remove(ctx, request{path: route(corpusPath(id)+"/documents", string(document)), once: true})
}

// Search returns a corpus's best passages first.
func (c *Client) Search(ctx context.Context, id corpus.ID, req api.Search) ([]corpus.Hit, error) {
	return post[[]corpus.Hit](ctx, c, request{path: corpusPath(id) + "/search", timeout: embeddingTimeout}, req)
}

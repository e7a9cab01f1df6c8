package rest

import (
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"delibera/internal/corpus"
	"delibera/internal/server/api"
	"delibera/internal/server/service"
)

// withCorpora gives a handler the use cases, and the corpus that the path names.
func (s *server) withCorpora(handler func(echo.Context, service.Corpora, corpus.ID) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		corpora, err := s.service.Corpora()
		if err != nil {
			return err
		}
		return handler(c, corpora, corpus.ID(c.Param("id")))
	}
}

func listCorpora(c echo.Context, corpora service.Corpora, _ corpus.ID) error {
	all, err := corpora.List(c.Request().Context(), tenantOf(c))
	if err != nil {
		return err
	}
	return list(c, all, len(all))
}

func createCorpus(c echo.Context, corpora service.Corpora, _ corpus.ID) error {
	req, warnings, err := decode[api.CreateCorpus](c)
	if err != nil {
		return err
	}
	made, err := corpora.Create(c.Request().Context(), tenantOf(c), req)
	if err != nil {
		return err
	}
	if req.VectorStore != "" && !strings.EqualFold(req.VectorStore, made.Store) {
		warnings = append(warnings, fmt.Sprintf("vectorStore was ignored: this server keeps corpora in %s", made.Store))
	}
	return c.JSON(http.StatusCreated, api.Corpus{Corpus: made, Warnings: warnings})
}

func getCorpus(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	found, err := corpora.Get(c.Request().Context(), tenantOf(c), id)
	if err != nil {
		return err
	}
	return ok(c, found)
}

func deleteCorpus(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	if err := corpora.Delete(c.Request().Context(), tenantOf(c), id); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func listDocuments(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	documents, err := corpora.Documents(c.Request().Context(), tenantOf(c), id)
	if err != nil {
		return err
	}
	return list(c, documents, len(documents))
}

func deleteDocument(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	if err := corpora.DeleteDocument(c.Request().Context(), tenantOf(c), id, corpus.DocumentID(c.Param("document"))); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func search(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	req, _, err := decode[api.Search](c)
	if err != nil {
		return err
	}
	hits, err := corpora.Search(c.Request().Context(), tenantOf(c), id, req)
	if err != nil {
		return err
	}
	return list(c, hits, len(hits))
}

func addDocument(c echo.Context, corpora service.Corpora, id corpus.ID) error {
	read := decode[api.AddDocument]
	if media, _, _ := mime.ParseMediaType(c.Request().Header.Get(echo.HeaderContentType)); media == echo.MIMEMultipartForm {
		read = decodeUpload
	}
	req, warnings, err := read(c)
	if err != nil {
		return err
	}
	document, err := corpora.Add(c.Request().Context(), tenantOf(c), id, req)
	if err != nil {
		return err
	}
	document.Warnings = append(document.Warnings, warnings...)
	return c.JSON(http.StatusCreated, document)
}

// decodeUpload reads a form with one file. It keeps it in memory: a container's
// file system may be read-only.
func decodeUpload(c echo.Context) (req api.AddDocument, warnings []string, err error) {
	const maxFields = 20
	if err := limitBody(c, api.MaxUploadBytes); err != nil {
		return req, nil, err
	}
	form, err := c.Request().MultipartReader()
	for fields := 0; err == nil; fields++ {
		var part *multipart.Part
		var value []byte
		if part, err = form.NextPart(); err == nil {
			value, err = io.ReadAll(part)
		}
		if err != nil {
			break
		}
		switch name := strings.ToLower(part.FormName()); {
		case fields == maxFields, name == "file" && req.File != nil:
			return req, nil, api.Invalid{"file": {fmt.Sprintf("send one file in each request, in a form of at most %d fields", maxFields)}}
		case name == "file" && part.FileName() == "":
			return req, nil, api.Invalid{"file": {"the field is text and not a file: with curl, write -F file=@PATH"}}
		case name == "file":
			req.File = &api.File{Name: part.FileName(), ContentType: part.Header.Get(echo.HeaderContentType), Data: value}
		case name == "title":
			req.Title = string(value)
		case name == "source":
			req.Source = string(value)
		case name == "metadata":
			req.Metadata = value
		default:
			warnings = append(warnings, fmt.Sprintf("unknown field %.100q was ignored", name))
		}
	}
	if err != io.EOF { //nolint:errorlint // A form that is cut short gives a wrapped EOF.
		return req, nil, unreadable(err)
	}
	if req.File == nil {
		return req, nil, api.Invalid{"file": {`the form has no field named "file"`}}
	}
	return req, warnings, nil
}

package api

import (
	"encoding/json"

	"delibera/internal/corpus"
)

// Limits on the corpus routes.
const (
	MaxUploadBytes = 32 << 20
	MaxCorpora     = 16 // The most that one debate may draw on.
	// MaxDetailBytes bounds a description, a title, a source or a query.
	MaxDetailBytes   = 4 << 10
	MaxMetadataBytes = 16 << 10
)

// CreateCorpus makes an empty corpus.
type CreateCorpus struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// VectorStore is accepted but has no effect, because the server's setting chooses the store.
	VectorStore string `json:"vectorStore,omitempty"`
}

// A Corpus is the reply to [CreateCorpus].
type Corpus struct {
	corpus.Corpus
	Warnings []string `json:"warnings,omitempty"`
}

// A Document is the reply to [AddDocument].
type Document struct {
	corpus.Document
	// Replaced is the document that had the same source, as it was listed.
	Replaced *corpus.Document `json:"replaced,omitempty"`
	Warnings []string         `json:"warnings,omitempty"`
}

// AddDocument indexes a text, or a file.
type AddDocument struct {
	Content string `json:"content"`
	Title   string `json:"title,omitempty"`
	// Source names the document. Adding the same source again replaces it.
	Source   string          `json:"source,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	// File, if set, is indexed in place of Content.
	File *File `json:"-"`
}

// A File is an upload.
type File struct {
	Name        string
	ContentType string
	// Charset overrides the one in ContentType.
	Charset string
	Data    []byte
}

// Search asks a corpus for passages.
type Search struct {
	Query string `json:"query"`
	TopK  *int   `json:"topK,omitempty"`
}

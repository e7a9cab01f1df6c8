// Package corpus stores users' documents and finds the passages that are relevant to a question. Stores
// and embedders are passed in. Of this module it may import only text, queue/run and llm.
package corpus

import (
	"encoding/json"
	"errors"
	"time"
)

// Limits on a corpus.
const (
	MaxNameChars = 200
	MaxTextBytes = 4 << 20
	DefaultTopK  = 5
	MaxTopK      = 100
)

// These are the errors that a caller can act on. Each is wrapped with the details.
var (
	// ErrNotFound is a corpus or document that does not exist, or is another tenant's.
	ErrNotFound = errors.New("not found")
	// ErrConflict is a name that is taken, a full corpus, or a corpus that was
	// made with another embedding model or store.
	ErrConflict = errors.New("conflict")
	// ErrUnavailable is a store or an embedding server that may be back soon.
	ErrUnavailable = errors.New("unavailable")
	// ErrEmbedding is an embedding server's final refusal.
	ErrEmbedding = errors.New("cannot embed")
	// ErrInvalid is a query too long to embed, or a document with no text.
	ErrInvalid = errors.New("invalid")
)

// An ID names a corpus.
type ID string

// A DocumentID names a document, and stays the same when the document is replaced.
type DocumentID string

// A Corpus is a named set of one tenant's documents.
type Corpus struct {
	ID            ID        `json:"corpusId"`
	Name          string    `json:"name"`
	Description   string    `json:"description,omitempty"`
	DocumentCount int       `json:"documentCount"`
	CreatedAt     time.Time `json:"createdAt"`
	// Store is the kind of [Index] that stores its chunks.
	Store string `json:"vectorStore"`
	// EmbeddingModel and Dimension are those of its documents. A corpus that is
	// searched by keyword alone has neither.
	EmbeddingModel string `json:"embeddingModel,omitempty"`
	Dimension      int    `json:"dimension,omitzero"`
	// Prefixes are those that its documents were embedded with.
	Prefixes Prefixes `json:"-"`
	// Revision rises with every change to its documents.
	Revision int64 `json:"revision"`
	// ChunkCount is what counts against the limit of a [Bounded] index.
	ChunkCount int `json:"-"`
}

// A Document is one text of a corpus.
type Document struct {
	ID    DocumentID `json:"documentId"`
	Title string     `json:"title"`
	// Source is where it came from. Adding the same source again replaces it.
	Source    string          `json:"source,omitempty"`
	Metadata  json.RawMessage `json:"metadata,omitempty"`
	Chunks    int             `json:"chunks"`
	SizeBytes int             `json:"sizeBytes"`
	IndexedAt time.Time       `json:"indexedAt"`
}

// A Chunk is a passage of a document, with its position in the document.
type Chunk struct {
	Text string `json:"text"`
	// Heading is the headings above it, outermost first, joined by " > ".
	Heading string `json:"heading,omitempty"`
	// Line counts from 1 in the document's text. Page is set for a PDF.
	Line int `json:"line"`
	Page int `json:"page,omitzero"`
}

// A Method is how a passage was found.
type Method string

// The methods.
const (
	ByKeyword Method = "keyword"
	ByVector  Method = "vector"
	ByBoth    Method = "hybrid"
)

// A Hit is a passage that a search found.
type Hit struct {
	DocumentID DocumentID `json:"documentId"`
	Title      string     `json:"title"`
	Chunk
	// Score is higher for a better match.
	Score     float64 `json:"score"`
	MatchedBy Method  `json:"matchedBy"`
}

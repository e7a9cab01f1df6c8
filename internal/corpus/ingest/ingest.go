// Package ingest turns an upload into the chunks that a corpus indexes. It
// reads Markdown, plain text, HTML and PDF, and words its errors for the
// uploader. Of this module it imports only corpus and llm.
package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"delibera/internal/corpus"
)

// ErrTooLarge is a document with more text than [corpus.MaxTextBytes], or with
// too many chunks.
var ErrTooLarge = errors.New("the document is too large")

// A Text is a document that has been read.
type Text struct {
	// Title is the document's own, or empty.
	Title string
	// SizeBytes is the length of its text, without the markup of HTML or PDF.
	SizeBytes int
	Chunks    []corpus.Chunk
	// Warnings name the parts of the document that could not be read.
	Warnings []string
}

// Content reads Markdown.
func Content(text string) (Text, error) { return read([]byte(text), markdown) }

// File reads an uploaded file. A PDF needs [Main]. An error is the file's fault
// unless it wraps [corpus.ErrUnavailable].
func File(name, contentType string, data []byte) (Text, error) {
	ext := strings.ToLower(path.Ext(name))
	mediaType, _, _ := mime.ParseMediaType(contentType) // a malformed type is treated as missing
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		doc, err := readPDF(data, pdfTime)
		if err != nil {
			return Text{}, err
		}
		return doc.split()
	case isOffice(ext, data):
		return Text{}, errors.New("the file is an Office document, which cannot be read: export it as PDF, HTML or text")
	case len(data) > 0 && (ext == ".pdf" || mediaType == "application/pdf"):
		return Text{}, errors.New("the file is named as a PDF but is not one")
	}
	return read(data, format(ext, mediaType))
}

func isOffice(ext string, data []byte) bool {
	switch ext {
	case ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".odp":
		return true
	}
	return bytes.HasPrefix(data, []byte(`{\rtf`))
}

// format trusts the name first, because clients guess the type from it. The
// default is plain text: in source code, a line that starts with # is no heading.
func format(ext, mediaType string) func(string) document {
	switch ext {
	case ".md", ".markdown", ".mdx":
		return markdown
	case ".html", ".htm", ".xhtml":
		return webPage
	}
	switch mediaType {
	case "text/markdown", "text/x-markdown":
		return markdown
	case "text/html", "application/xhtml+xml":
		return webPage
	}
	return plain
}

func plain(text string) document { return document{Text: text} }

func read(data []byte, parse func(string) document) (Text, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		text = data
	}
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return Text{}, errors.New("the file is binary, not UTF-8 text: upload Markdown, text, HTML or PDF")
	case !utf8.Valid(text):
		return Text{}, errors.New("the text is not UTF-8: save it as UTF-8 and upload it again")
	}
	return parse(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))).split()
}

func errTooMuchText() error {
	return fmt.Errorf("%w: it has more than %d MiB of text, so split it", ErrTooLarge, corpus.MaxTextBytes>>20)
}

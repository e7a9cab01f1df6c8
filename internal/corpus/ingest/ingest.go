// Package ingest reads users' documents: Markdown, plain text, HTML, PDF and Word. It cuts
// them into the chunks that a corpus indexes, and words its errors for whoever sent the
// file. Of this module it imports only corpus, llm and text.
package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"path"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"delibera/internal/corpus"
	"delibera/internal/text/textfile"
)

// ErrTooLarge is a document with more text than [corpus.MaxTextBytes], or with
// too many chunks.
var ErrTooLarge = errors.New("the document is too large")

var errTooMuchText = fmt.Errorf("%w: it has more than %d MiB of text, so split it", ErrTooLarge, corpus.MaxTextBytes>>20)

// A File is a document as it was sent. Charset overrides the one in ContentType.
type File struct {
	Name, ContentType, Charset string
	Data                       []byte
}

type format string

const (
	plainFormat    format = "text"
	markdownFormat format = "Markdown"
	htmlFormat     format = "web page"
	pdfFormat      format = "PDF"
	wordFormat     format = "Word file"
	// officeFormat is any other file of an office suite, or a Word file with a password.
	officeFormat format = "Office"
)

// Read returns the text of a file. The program must call [Main]. An error is the
// file's fault, unless it is the context's or wraps [corpus.ErrUnavailable].
func Read(ctx context.Context, f File) (Document, error) {
	kind := f.format()
	switch kind {
	case officeFormat:
		return Document{}, errors.New("the file is an Office document that cannot be read: save it as PDF, or as DOCX without a password")
	case pdfFormat, wordFormat:
		return readInChild(ctx, kind, f.Data, readTime)
	}
	data, err := textfile.Decode(f.Data, f.Encoding())
	switch {
	case bytes.IndexByte(data, 0) >= 0, err != nil && bytes.IndexByte(f.Data, 0) >= 0:
		return Document{}, errors.New("the file has a NUL byte, so it is binary: an image needs OCR, and UTF-16 its name in the charset parameter or --encoding")
	case err != nil:
		return Document{}, fmt.Errorf("%w: name the right encoding in the charset parameter, or with --encoding", err)
	case kind == htmlFormat:
		return readInChild(ctx, kind, data, readTime)
	case len(data) > corpus.MaxTextBytes:
		return Document{}, errTooMuchText
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if kind == markdownFormat {
		return markdown(text), nil
	}
	return Document{Text: text}, nil
}

// IsBinary reports whether the file is a PDF or an Office document, as opposed to text of any kind.
func (f File) IsBinary() bool {
	kind := f.format()
	return kind == pdfFormat || kind == wordFormat || kind == officeFormat
}

// Encoding is the one that was declared for the file, or that a web page declares itself, or empty.
func (f File) Encoding() string {
	_, params, _ := mime.ParseMediaType(f.ContentType) // A malformed type is treated as missing.
	declared := cmp.Or(f.Charset, params["charset"])
	if declared != "" || f.format() != htmlFormat || textfile.IsUTF8(f.Data) {
		return declared
	}
	// The bare Windows-1252 is the library's guess for a page that declares nothing.
	if encoding, name, _ := charset.DetermineEncoding(f.Data, ""); encoding != charmap.Windows1252 {
		return name
	}
	return ""
}

// format trusts the content first and then the name, because clients guess the type from
// the name. The default is plain text: in source code, a line that starts with # is no heading.
func (f File) format() format {
	starts := func(magic string) bool { return bytes.HasPrefix(f.Data, []byte(magic)) }
	switch {
	case starts("%PDF-"):
		return pdfFormat
	case starts("PK\x03\x04") && bytes.Contains(f.Data, []byte("word/document")):
		return wordFormat
	case starts(`{\rtf`), starts("\xD0\xCF\x11\xE0"):
		return officeFormat
	}
	switch strings.ToLower(path.Ext(f.Name)) {
	case ".pdf":
		return pdfFormat
	case ".docx":
		return wordFormat
	case ".doc", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".odp":
		return officeFormat
	case ".md", ".markdown", ".mdx":
		return markdownFormat
	case ".html", ".htm", ".xhtml":
		return htmlFormat
	}
	switch mediaType, _, _ := mime.ParseMediaType(f.ContentType); mediaType {
	case "application/pdf":
		return pdfFormat
	case "text/markdown", "text/x-markdown":
		return markdownFormat
	case "text/html", "application/xhtml+xml":
		return htmlFormat
	}
	return plainFormat
}

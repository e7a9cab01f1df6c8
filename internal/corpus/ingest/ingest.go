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
	"unicode/utf8"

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
	mediaType, params, _ := mime.ParseMediaType(f.ContentType) // A malformed type is treated as missing.
	kind, charset := f.format(mediaType), cmp.Or(f.Charset, params["charset"])
	switch kind {
	case officeFormat:
		return Document{}, errors.New("the file is an Office document that cannot be read: save it as PDF, or as DOCX without a password")
	case pdfFormat, wordFormat:
		return readApart(ctx, kind, f.Data, readTime)
	case htmlFormat:
		charset = cmp.Or(charset, declaredCharset(f.Data))
	}
	data, err := textfile.Decode(f.Data, charset)
	switch {
	case bytes.IndexByte(data, 0) >= 0, err != nil && bytes.IndexByte(f.Data, 0) >= 0:
		return Document{}, errors.New("the file has a NUL byte, so it is binary: send PDF, DOCX, HTML or text, and name UTF-16 in the charset parameter, or with --encoding")
	case err != nil:
		return Document{}, fmt.Errorf("%w: name its encoding in the charset parameter, or with --encoding", err)
	case kind == htmlFormat:
		return readApart(ctx, kind, data, readTime)
	case len(data) > corpus.MaxTextBytes:
		return Document{}, errTooMuchText
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if kind == markdownFormat {
		return markdown(text), nil
	}
	return Document{Text: text}, nil
}

// IsDocument reports whether a file's text has to be taken out of its format, as that of a PDF does.
// A web page's source is text already, unless it needs the encoding that it declares.
func (f File) IsDocument() bool {
	kind := f.format("")
	return kind == pdfFormat || kind == wordFormat || kind == officeFormat || kind == htmlFormat && declaredCharset(f.Data) != "" && !utf8.Valid(f.Data)
}

// format trusts the content first and then the name, because clients guess the type from
// the name. The default is plain text: in source code, a line that starts with # is no heading.
func (f File) format(mediaType string) format {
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
	switch mediaType {
	case "application/pdf":
		return pdfFormat
	case "text/markdown", "text/x-markdown":
		return markdownFormat
	case "text/html", "application/xhtml+xml":
		return htmlFormat
	}
	return plainFormat
}

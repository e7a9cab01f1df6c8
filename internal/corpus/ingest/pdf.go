package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"

	"delibera/internal/corpus"
)

const (
	damaged = "the PDF is damaged, or uses a feature that cannot be read: print it to a new PDF, or upload its text"
	// maxStreamBytes is the most that one stream may unpack to.
	maxStreamBytes = 64 << 20
	// maxStampChars is the most text that a scanner or a signing service adds to a page.
	maxStampChars = 100
)

// parsePDF may panic, loop or exhaust memory: see [readPDF]. It stops early,
// with no error, once it has more text than a document may hold.
func parsePDF(data []byte) (document, error) {
	// The library knows only version 1, which stores text as version 2 does.
	if bytes.HasPrefix(data, []byte("%PDF-2.0")) {
		copy(data, "%PDF-1.7")
	}
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil && bytes.Contains(data, []byte("/Encrypt")):
		return document{}, errors.New("the PDF is encrypted: remove its password and upload it again")
	case err != nil:
		return document{}, errors.New(damaged)
	}

	doc := document{Title: strings.ToValidUTF8(file.Trailer().Key("Info").Key("Title").Text(), "")}
	out := typist{fonts: map[string]*font{}}
	for page := range pages(file.Trailer().Key("Root").Key("Pages")) {
		at := out.text.Len()
		doc.Marks = append(doc.Marks, mark{Start: at, End: at, Page: len(doc.Marks) + 1})
		if err := out.page(page); err != nil {
			return document{}, fmt.Errorf("page %d: %w", len(doc.Marks), err)
		}
		if out.pictured && utf8.RuneCountInString(out.text.String()[at:]) <= maxStampChars {
			doc.Scanned = append(doc.Scanned, len(doc.Marks))
		}
		if out.text.Len() > corpus.MaxTextBytes {
			break
		}
	}
	doc.Text = out.text.String()

	switch unknown := strings.Count(doc.Text, string(utf8.RuneError)); {
	case len(doc.Marks) == 0:
		return document{}, errors.New(damaged)
	case strings.TrimSpace(doc.Text) == "":
		return document{}, errors.New("the PDF has no text, so it is probably scanned: run it through OCR and upload the result")
	case unknown > utf8.RuneCountInString(doc.Text)/10:
		return document{}, errors.New("the PDF's fonts do not say which letters they draw: run it through OCR, or upload its text")
	}
	return doc, nil
}

// pages walks the page tree once. The library would search it anew for each page.
func pages(node pdf.Value) iter.Seq[pdf.Page] {
	return func(yield func(pdf.Page) bool) {
		if node.Key("Type").Name() == "Page" {
			yield(pdf.Page{V: node})
			return
		}
		kids := node.Key("Kids")
		for i := range kids.Len() {
			for page := range pages(kids.Index(i)) {
				if !yield(page) {
					return
				}
			}
		}
	}
}

// interpret gives do each operator of a stream, or of an array of them, with its operands.
func interpret(stream pdf.Value, do func(op string, args []pdf.Value, stack *pdf.Stack)) error {
	parts := elements(stream)
	if stream.Kind() == pdf.Stream {
		parts = []pdf.Value{stream}
	}
	if len(parts) == 0 {
		return nil
	}
	for _, part := range parts {
		if n, _ := io.CopyN(io.Discard, part.Reader(), maxStreamBytes+1); n > maxStreamBytes {
			return fmt.Errorf("the PDF has a part that unpacks to more than %d MiB", maxStreamBytes>>20)
		}
	}
	inImage := false
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		args := make([]pdf.Value, stack.Len())
		for i := range args {
			args[len(args)-1-i] = stack.Pop()
		}
		switch {
		case op == "ID", op == "EI":
			inImage = op == "ID"
		case !inImage:
			do(op, args, stack)
		}
	})
	if inImage {
		return errors.New(damaged) // the library took the image's bytes for a string, and the text after them
	}
	return nil
}

func elements(array pdf.Value) []pdf.Value {
	values := make([]pdf.Value, array.Len())
	for i := range values {
		values[i] = array.Index(i)
	}
	return values
}

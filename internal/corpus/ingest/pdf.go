package ingest

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"delibera/internal/corpus"
)

// A pdfLibrary is PDFium, running as WebAssembly. It sees no files, and lasts as long as the process.
type pdfLibrary struct{ pdfium.Pdfium }

// startPDFium takes seconds to compile PDFium, unless it finds the result of that under cacheDir.
func startPDFium(cacheDir string) (pdfLibrary, error) {
	const pageBytes = 64 << 10
	config := wazero.NewRuntimeConfig().WithCoreFeatures(wasm.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(readMemory / 2 / pageBytes)
	if cacheDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(cacheDir, "delibera", "pdfium"))
		if err != nil {
			return startPDFium("")
		}
		config = config.WithCompilationCache(cache)
	}
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithCompilationWorkers(context.Background(), 2), MaxTotal: 1,
		RuntimeConfig: config, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
	})
	switch {
	case err != nil && cacheDir != "":
		return startPDFium("") // The cache may be damaged, or its disk full.
	case err != nil:
		return pdfLibrary{}, err
	}
	instance, err := pool.GetInstance(startTime)
	return pdfLibrary{instance}, err
}

func (lib pdfLibrary) parse(data []byte) (Document, error) {
	opened, err := lib.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return Document{}, errors.New("the PDF is encrypted: remove its password and send it again")
	} else if err != nil {
		return Document{}, damaged(pdfFormat)
	}
	file := opened.Document
	var doc Document
	if title, err := lib.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: file, Tag: "Title"}); err == nil {
		doc.Title = title.Value
	}
	if must(lib.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: file})).FormType == enums.FPDF_FORMTYPE_XFA_FULL {
		doc.Unread = append(doc.Unread, "an XFA form, which has text only once it is printed to a new PDF")
	}
	if must(lib.FPDFDoc_GetAttachmentCount(&requests.FPDFDoc_GetAttachmentCount{Document: file})).AttachmentCount > 0 {
		doc.Unread = append(doc.Unread, "a file embedded in the PDF")
	}
	if hasDamagedStream(data) {
		doc.Unread = append(doc.Unread, "a damaged part of the file, which may be text of any page")
	}
	form := lib.openForm(file)
	var text strings.Builder
	var unread, pictures []string
	for i := range must(lib.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file})).PageCount {
		p := pdfPage{pdfLibrary: lib, form: form}
		p.read(file, i)
		doc.Marks = append(doc.Marks, mark{Start: text.Len(), End: text.Len(), Page: i + 1})
		if words := p.glyphs.text(); words != "" {
			text.WriteString(words + "\n\n")
		}
		unread, pictures = append(unread, p.unread), append(pictures, "")
		if p.unread == "" && len(p.images) > 0 {
			pictures[i] = anImage
		}
		if text.Len() > corpus.MaxTextBytes {
			return Document{}, errTooMuchText
		}
	}
	doc.Text, doc.Unread, doc.Skipped = text.String(), append(doc.Unread, byPages(unread)...), byPages(pictures)
	return doc, nil
}

var packedStream = regexp.MustCompile(`/FlateDecode[^%]{0,200}?>>\s*stream\r?\n`)

// hasDamagedStream checks the file's compressed parts, because PDFium reads what it can of one and reports nothing.
func hasDamagedStream(data []byte) bool {
	if bytes.Contains(data, []byte("/Encrypt")) {
		return false
	}
	for _, at := range packedStream.FindAllIndex(data, -1) {
		packed, _, _ := bytes.Cut(data[at[1]:], []byte("endstream"))
		stream, err := zlib.NewReader(bytes.NewReader(packed))
		if err == nil {
			_, err = io.CopyN(io.Discard, stream, corpus.MaxTextBytes)
		}
		if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, zlib.ErrChecksum) {
			return true
		}
	}
	return false
}

// byPages is given a reason or nothing for each page, and names the runs of pages that share one.
func byPages(reasons []string) (named []string) {
	first := 0
	for i, reason := range reasons {
		switch {
		case i+1 < len(reasons) && reasons[i+1] == reason:
			continue
		case reason != "" && first == i:
			named = append(named, fmt.Sprintf("page %d: %s", i+1, reason))
		case reason != "":
			named = append(named, fmt.Sprintf("pages %d to %d: %s", first+1, i+1, reason))
		}
		first = i + 1
	}
	return named
}

// must gives up when a call to PDFium fails: on the page if one is being read, and otherwise on the file.
func must[T any](reply T, err error) T {
	if err != nil {
		panic(err)
	}
	return reply
}

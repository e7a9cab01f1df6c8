package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"delibera/internal/corpus"
	"delibera/internal/llm"
)

const (
	// maxTokens, for heading and text together, leaves a margin in the window of
	// a 512-token embedder.
	maxTokens        = 450
	maxHeadingTokens = 120
	// maxChunks bounds the embedding of a file that is all tiny sections.
	maxChunks = 50_000
)

// A Document is what every format is read into.
type Document struct {
	// Title is the document's own, or empty.
	Title string
	Text  string
	Marks []mark // in order
	// Unread names the parts that may say something which Text lacks, and Skipped the pictures beside the text.
	Unread, Skipped []string
}

// These are reasons in Skipped and Unread that several formats give.
const (
	anImage      = "an image"
	maybeScanned = "a picture with little text, which needs OCR if it is a scan"
)

// mayBeScan reports whether pictures that fill so many pages could say more than the text beside them.
func mayBeScan(pages float64, text string) bool {
	return pages >= 0.25 && float64(len(text)) < 2000*pages
}

// Chunked is a document that has been cut into chunks.
type Chunked struct {
	// Title is the document's own, or its first heading, or empty.
	Title string
	// SizeBytes is the length of its text, without the markup of its format.
	SizeBytes int
	Chunks    []corpus.Chunk
}

// A mark is a heading or the top of a page.
type mark struct {
	// Start and End are offsets in the text.
	Start, End int
	Page       int
	Level      int // 1 for the outermost heading, 0 for a page
	Title      string
}

// Pages returns the offset in the text at which each page starts. Only a PDF has pages.
func (d Document) Pages() []int {
	var starts []int
	for _, m := range d.Marks {
		if m.Page > 0 {
			starts = append(starts, m.Start)
		}
	}
	return starts
}

// Split cuts the text into chunks. They are verbatim and cover everything but the white space between
// them, so a heading is also the start of its section's first chunk.
func (d Document) Split() (Chunked, error) {
	var (
		title       = d.Title
		out         = chunker{line: 1}
		above       outline
		start, body int // where the section starts, and where its headings end
	)
	for _, m := range d.Marks {
		// A heading with nothing under it stays with the section that follows.
		if m.Level == 0 || strings.TrimSpace(d.Text[body:m.Start]) != "" {
			out.add(d.Text[start:m.Start], body-start, above.path())
			start = m.Start
		}
		if len(out.chunks) > maxChunks {
			return Chunked{}, fmt.Errorf("%w: it makes more than %d passages, so split it", ErrTooLarge, maxChunks)
		}
		body, out.page = m.End, m.Page
		above = above.enter(m)
		if title == "" {
			title = m.Title
		}
	}
	out.add(d.Text[start:], body-start, above.path())
	if len(out.chunks) == 0 {
		return Chunked{}, errors.New(strings.Join(append([]string{"the document has no text"}, d.Warnings()...), "; "))
	}
	title = fmt.Sprintf("%.*s", corpus.MaxNameChars, oneLine(title))
	return Chunked{Title: title, SizeBytes: len(d.Text), Chunks: out.chunks}, nil
}

// Warnings names the first parts that are unread.
func (d Document) Warnings() []string { return firstOf("not read: ", d.Unread) }

// TextForModel ends with what the text lacks, so that a model does not take that for missing from the document.
func (d Document) TextForModel() string {
	gaps := append(d.Warnings(), firstOf("not shown: ", d.Skipped)...)
	if len(gaps) == 0 {
		return d.Text
	}
	return d.Text + "\n[" + strings.Join(gaps, "]\n[") + "]\n"
}

func firstOf(prefix string, parts []string) (lines []string) {
	const maxNamed = 20
	for i, part := range parts {
		if i == maxNamed {
			return append(lines, fmt.Sprintf("%s%d more parts", prefix, len(parts)-i))
		}
		lines = append(lines, prefix+part)
	}
	return lines
}

func addOnce(list *[]string, part string) {
	if !slices.Contains(*list, part) {
		*list = append(*list, part)
	}
}

// An outline is the headings above a place in the text, outermost first.
type outline []mark

func (o outline) enter(m mark) outline {
	o = slices.DeleteFunc(o, func(above mark) bool { return above.Level >= m.Level })
	m.Title = llm.Head(oneLine(m.Title), maxHeadingTokens)
	if m.Title == "" {
		return o
	}
	return append(o, m)
}

// path joins the headings, and drops the outer ones when there is no room for all.
func (o outline) path() string {
	path := ""
	for _, m := range slices.Backward(o) {
		longer := m.Title
		if path != "" {
			longer += " > " + path
		}
		if llm.Tokens(longer) > maxHeadingTokens {
			break
		}
		path = longer
	}
	return path
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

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

// A document is what every format is read into.
type document struct {
	Title string
	Text  string
	Marks []mark // in order
	// Scanned are the pages that have an image and almost no text.
	Scanned []int
}

// A mark is a heading or the top of a page.
type mark struct {
	// Start and End are offsets in the text.
	Start, End int
	Page       int
	Level      int // 1 for the outermost heading, 0 for a page
	Title      string
}

// split cuts the text into chunks. They are verbatim and cover everything but the white space between
// them, so a heading is also the start of its section's first chunk.
func (d document) split() (Text, error) {
	if len(d.Text) > corpus.MaxTextBytes {
		return Text{}, errTooMuchText()
	}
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
			return Text{}, fmt.Errorf("%w: it makes more than %d passages, so split it", ErrTooLarge, maxChunks)
		}
		body, out.page = m.End, m.Page
		above = above.enter(m)
		if title == "" {
			title = m.Title
		}
	}
	out.add(d.Text[start:], body-start, above.path())
	if len(out.chunks) == 0 {
		return Text{}, errors.New("the document has no text")
	}
	title = fmt.Sprintf("%.*s", corpus.MaxNameChars, oneLine(title))
	return Text{Title: title, SizeBytes: len(d.Text), Chunks: out.chunks, Warnings: d.warnings()}, nil
}

func (d document) warnings() []string {
	const maxNamed = 20
	if len(d.Scanned) == 0 {
		return nil
	}
	var pages []string
	for _, page := range d.Scanned[:min(len(d.Scanned), maxNamed)] {
		pages = append(pages, fmt.Sprint("page ", page))
	}
	if more := len(d.Scanned) - maxNamed; more > 0 {
		pages = append(pages, fmt.Sprintf("and %d more", more))
	}
	return []string{"images are not read, and there is little else on " + strings.Join(pages, ", ") +
		": if they are scans, run the PDF through OCR and upload it again"}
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

package ingest

import (
	"strings"
	"unicode"

	"delibera/internal/corpus"
	"delibera/internal/llm"
)

// A chunker cuts the sections of a text into chunks, and counts lines as it goes.
type chunker struct {
	chunks     []corpus.Chunk
	line, page int
}

// add chunks a section whose first lead bytes are headings.
func (c *chunker) add(section string, lead int, heading string) {
	room := maxTokens - llm.Tokens(heading)
	for section != "" {
		piece := llm.Head(section, room)
		if len(piece) < len(section) {
			piece = piece[:cut(piece, lead)]
		}
		if text := strings.TrimLeftFunc(piece, unicode.IsSpace); text != "" {
			// The first line keeps its indent, which in code has meaning.
			top := strings.LastIndexByte(piece[:len(piece)-len(text)], '\n') + 1
			c.chunks = append(c.chunks, corpus.Chunk{
				Text:    strings.TrimRightFunc(piece[top:], unicode.IsSpace),
				Heading: heading,
				Line:    c.line + strings.Count(piece[:top], "\n"),
				Page:    c.page,
			})
		}
		c.line += strings.Count(piece, "\n")
		section, lead = section[len(piece):], max(0, lead-len(piece))
	}
}

// cut returns the best place to end a chunk, given the longest text that would fit in it.
func cut(window string, lead int) int {
	if end := lastParagraph(window, lead); end > 0 {
		return end
	}
	// Within a paragraph, a break in the first half would make the chunk too short to be useful.
	from := len(window) / 2
	for _, breaks := range [][]string{
		{"\n"},
		{". ", "! ", "? ", "。", "！", "？", "। "},
		{" ", "\t", "，", "、", "；"},
	} {
		end := 0
		for _, s := range breaks {
			if i := strings.LastIndex(window[from:], s); i >= 0 {
				end = max(end, from+i+len(s))
			}
		}
		if end > 0 {
			return end
		}
	}
	return len(window)
}

// lastParagraph is the end of the last blank line that follows some text after
// the headings, or 0.
func lastParagraph(window string, lead int) int {
	end, at, begun := 0, 0, false
	for line := range strings.Lines(window) {
		at += len(line)
		switch {
		case strings.TrimSpace(line) != "":
			begun = at > lead
		case begun && strings.HasSuffix(line, "\n"):
			end = at
		}
	}
	return end
}

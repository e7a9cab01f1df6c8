package simulated

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"delibera/internal/llm"
)

// These limits bound what is kept of a prompt, whatever its size.
const (
	maxLines     = 256
	maxTerms     = 32
	maxLineChars = 160
)

// material is what a reply can repeat from its prompt.
type material struct {
	question string
	terms    []string // from the question first, then the input
	lines    []string // verbatim from the input and the passages, and never from a peer
	cited    []string // verbatim from the passages alone
	peers    int
}

func readMaterial(prompt llm.Prompt) material {
	var m material
	blocks := llm.Fenced(prompt.System)
	for _, message := range prompt.Messages {
		blocks = append(blocks, llm.Fenced(message.Content())...)
		if message.Role == llm.User {
			m.question = message.Content() // stands in when no question is fenced
		}
	}
	for _, block := range blocks {
		switch {
		case block.Label == "question":
			m.question = block.Text
		case strings.HasPrefix(block.Label, "input:"):
			m.lines = addLines(m.lines, block.Text)
		case strings.HasPrefix(block.Label, "passages"):
			text := withoutSources(block.Text)
			m.lines, m.cited = addLines(m.lines, text), addLines(m.cited, text)
		default:
			m.peers++
		}
	}
	m.addTerms(m.question)
	for _, line := range m.lines {
		m.addTerms(line)
	}
	return m
}

// withoutSources drops the lines that say where each passage is from.
func withoutSources(passages string) string {
	lines := slices.DeleteFunc(strings.Split(passages, "\n"), func(line string) bool { return strings.HasPrefix(line, "[") })
	return strings.Join(lines, "\n")
}

func addLines(lines []string, text string) []string {
	for line := range strings.Lines(text) {
		if len(lines) == maxLines {
			break
		}
		if line = clip(strings.TrimSpace(line), maxLineChars); worthQuoting(line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// worthQuoting passes over lone brackets and the headers of a diff.
func worthQuoting(line string) bool {
	header := slices.ContainsFunc([]string{"diff --git ", "index ", "--- ", "+++ ", "@@"},
		func(start string) bool { return strings.HasPrefix(line, start) })
	return !header && len(line) >= 12 && utf8.ValidString(line) && strings.ContainsFunc(line, unicode.IsLetter)
}

// addTerms collects long words as the topics of a text, which needs no list of stop words for each
// language.
func (m *material) addTerms(text string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(m.terms) == maxTerms {
			return
		}
		if n := utf8.RuneCountInString(word); n >= 7 && n <= 40 && !slices.Contains(m.terms, word) {
			m.terms = append(m.terms, word)
		}
	}
}

func clip(s string, chars int) string { return fmt.Sprintf("%.*s", chars, s) }

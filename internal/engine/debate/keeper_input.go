package debate

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"delibera/internal/engine/evidence"
	"delibera/internal/llm"
)

const (
	maxInputQueries = 16
	// stretchBytes leaves room in a query for a path and for the parts of names.
	stretchBytes = 800
)

// An inputQuery searches for one piece of the input.
type inputQuery struct {
	// place names the piece in the log, as in "pay.go lines 3 to 40".
	place string
	text  string
	// lines are the lines and sentences that the text's words come from.
	lines []string
}

// inputQueries span all the input that is under review.
func inputQueries(source *evidence.Source) []inputQuery {
	stretches := slices.DeleteFunc(source.Stretches(stretchBytes), func(s evidence.Stretch) bool { return s.Document == Background })
	counts := wordCounts{}
	for _, s := range stretches {
		for w := range searchWords(textOf(s)) {
			for _, part := range w.parts {
				counts[part]++
			}
		}
	}
	var queries []inputQuery
	for _, piece := range counts.group(stretches) {
		query, fits := verbatimQuery(piece)
		if !fits {
			query = counts.rarestWords(piece)
		}
		query.place = source.Describe(evidence.Span{From: piece[0].From, To: piece[len(piece)-1].To})
		if query.text != "" && !slices.ContainsFunc(queries, func(q inputQuery) bool { return q.text == query.text }) {
			queries = append(queries, query)
		}
	}
	return queries
}

func textOf(s evidence.Stretch) string { return s.Path + "\n" + s.Text }

// verbatimQuery is a piece as it is written, which suits an embedding model, followed by
// the parts of its names.
func verbatimQuery(piece []evidence.Stretch) (query inputQuery, fits bool) {
	var texts, parts []string
	tokens := 0
	for _, s := range piece {
		texts, tokens = append(texts, textOf(s)), tokens+llm.Tokens(textOf(s))
		if tokens > maxQueryTokens {
			return inputQuery{}, false
		}
		query.lines = append(query.lines, sentencesOf(textOf(s))...)
		for w := range searchWords(textOf(s)) {
			if spaced := strings.Join(w.parts, " "); w.isCompound() && !slices.Contains(parts, spaced) {
				parts = append(parts, spaced)
			}
		}
	}
	query.text = strings.TrimSpace(strings.Join(append(texts, parts...), "\n"))
	return query, llm.Tokens(query.text) <= maxQueryTokens
}

// wordCounts say how often each part of a word occurs in the input.
type wordCounts map[string]int

// group joins neighbouring stretches into at most [maxInputQueries] pieces. Each piece gets
// an equal share of the input's vocabulary and not of its bytes, so that a long file which
// repeats itself does not use up the queries.
func (c wordCounts) group(stretches []evidence.Stretch) [][]evidence.Stretch {
	if len(stretches) <= maxInputQueries {
		return slices.Collect(slices.Chunk(stretches, 1))
	}
	var pieces [][]evidence.Stretch
	before, last := 0.0, -1
	for _, s := range stretches {
		share := 0.0
		for w := range searchWords(textOf(s)) {
			for _, part := range w.parts {
				share += 1 / float64(c[part]*len(c))
			}
		}
		if slot := min(int((before+share/2)*maxInputQueries), maxInputQueries-1); slot != last {
			pieces, last = append(pieces, nil), slot
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], s)
		before += share
	}
	return pieces
}

// rarestWords is a query of as many words of a piece as fit, the rarest first. Among equally
// rare words the stretches take turns, so that the end of the piece counts like its start.
func (c wordCounts) rarestWords(piece []evidence.Stretch) inputQuery {
	candidates := c.distinctWords(piece)
	slices.SortStableFunc(candidates, func(a, b countedWord) int { return cmp.Or(a.count-b.count, a.turn-b.turn) })
	var texts, lines []string
	tokens := 0
	for _, w := range candidates {
		added := slices.DeleteFunc(append(slices.Clone(w.parts), strings.ToLower(w.text)), func(text string) bool { return slices.Contains(texts, text) })
		added = slices.Compact(added)
		tokens += llm.Tokens(strings.Join(added, " ") + " ")
		if tokens > maxQueryTokens {
			break
		}
		texts, lines = append(texts, added...), append(lines, w.line)
	}
	return inputQuery{text: strings.Join(texts, " "), lines: lines}
}

// A countedWord is a word where it first occurs in a piece.
type countedWord struct {
	word
	line string
	// count is that of its rarest part, and turn is how many words of its stretch had that count before it.
	count, turn int
}

func (c wordCounts) distinctWords(piece []evidence.Stretch) []countedWord {
	var words []countedWord
	seen := map[string]bool{}
	for _, s := range piece {
		turns := map[int]int{}
		for _, line := range sentencesOf(textOf(s)) {
			for w := range searchWords(line) {
				if key := strings.Join(w.parts, " "); !seen[key] {
					count := c.ofRarestPart(w)
					words = append(words, countedWord{w, line, count, turns[count]})
					seen[key] = true
					turns[count]++
				}
			}
		}
	}
	return words
}

func (c wordCounts) ofRarestPart(w word) int {
	count := math.MaxInt
	for _, part := range w.parts {
		count = min(count, c[part])
	}
	return count
}

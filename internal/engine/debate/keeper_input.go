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
		text, fits := verbatimQuery(piece)
		if !fits {
			text = counts.rarestWords(piece)
		}
		if text != "" && !slices.ContainsFunc(queries, func(q inputQuery) bool { return q.text == text }) {
			queries = append(queries, inputQuery{source.Describe(evidence.Span{From: piece[0].From, To: piece[len(piece)-1].To}), text})
		}
	}
	return queries
}

func textOf(s evidence.Stretch) string { return s.Path + "\n" + s.Text }

// verbatimQuery is a piece as it is written, which suits an embedding model, followed by
// the parts of its names.
func verbatimQuery(piece []evidence.Stretch) (query string, fits bool) {
	var texts, parts []string
	tokens := 0
	for _, s := range piece {
		texts, tokens = append(texts, textOf(s)), tokens+llm.Tokens(textOf(s))
		if tokens > maxQueryTokens {
			return "", false
		}
		for w := range searchWords(textOf(s)) {
			if spaced := strings.Join(w.parts, " "); w.isCompound() && !slices.Contains(parts, spaced) {
				parts = append(parts, spaced)
			}
		}
	}
	query = strings.TrimSpace(strings.Join(append(texts, parts...), "\n"))
	return query, llm.Tokens(query) <= maxQueryTokens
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
func (c wordCounts) rarestWords(piece []evidence.Stretch) string {
	type candidate struct {
		word
		count, turn int
	}
	var candidates []candidate
	seen := map[string]bool{}
	for _, s := range piece {
		turns := map[int]int{}
		for w := range searchWords(textOf(s)) {
			if key := strings.Join(w.parts, " "); !seen[key] {
				count := c.ofRarestPart(w)
				candidates = append(candidates, candidate{w, count, turns[count]})
				seen[key] = true
				turns[count]++
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(a.count-b.count, a.turn-b.turn) })

	var query []string
	tokens := 0
	for _, w := range candidates {
		for _, text := range append(w.parts, strings.ToLower(w.text)) {
			if slices.Contains(query, text) {
				continue
			}
			tokens += llm.Tokens(text + " ")
			if tokens > maxQueryTokens {
				return strings.Join(query, " ")
			}
			query = append(query, text)
		}
	}
	return strings.Join(query, " ")
}

func (c wordCounts) ofRarestPart(w word) int {
	count := math.MaxInt
	for _, part := range w.parts {
		count = min(count, c[part])
	}
	return count
}
